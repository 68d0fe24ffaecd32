package io.dovetail.worker.cli;

import io.dovetail.api.WorkerAddress;
import io.dovetail.worker.StartupException;
import io.dovetail.worker.WorkerConfig;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(name = "worker", description = "Stores and serves shuffle data until it gets SIGTERM.")
final class WorkerCommand implements Callable<Integer> {
    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    @Option(
            names = "--dir",
            paramLabel = "FOLDER",
            converter = FlagValues.Folder.class,
            description = "Where to keep data; made if missing. Required. Repeat it for each disk.")
    private List<Path> dirs = new ArrayList<>();

    @Option(
            names = "--bind",
            paramLabel = "ADDRESS",
            converter = FlagValues.Address.class,
            description = "The address to listen on, or 0.0.0.0 for all. Default: loopback, for this host alone.")
    private InetAddress bind = InetAddress.getLoopbackAddress();

    @Option(
            names = "--port",
            paramLabel = "N",
            converter = FlagValues.Port.class,
            description = "The data port, which Flink connects to. Default: ${DEFAULT-VALUE}.")
    private int port = WorkerAddress.DEFAULT_PORT;

    @Option(
            names = "--http-port",
            paramLabel = "N",
            converter = FlagValues.Port.class,
            description = "The HTTP port, for /health. Default: ${DEFAULT-VALUE}.")
    private int httpPort = WorkerConfig.DEFAULT_HTTP_PORT;

    @Override
    public Integer call() throws StartupException {
        Daemon.run(config());
        return ExitCode.OK;
    }

    WorkerConfig config() {
        // Checked here, because picocli would report a missing --dir in place of a misspelt flag.
        if (dirs.isEmpty()) {
            throw usage("Missing --dir FOLDER, which says where the worker keeps its data");
        }
        if (port == httpPort && port != 0) {
            throw usage("--port and --http-port are both " + port + ", and must differ");
        }
        return WorkerConfig.builder()
                .bind(bind)
                .port(port)
                .httpPort(httpPort)
                .dirs(dirs)
                .build();
    }

    private ParameterException usage(String message) {
        return new ParameterException(spec.commandLine(), message);
    }
}
