package io.dovetail.worker.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.dovetail.worker.Worker;
import io.dovetail.worker.config.WorkerConfig;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;

/** What a command did, in this JVM. */
public record Run(int status, String out, String err) {
    public static Run of(String... arguments) {
        return of(Map.of(), arguments);
    }

    static Run of(Map<String, String> environment, String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Main.commandLine(environment)
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(arguments);
        return new Run(status, out.toString(), err.toString());
    }

    static Worker worker(Path directory, Consumer<WorkerConfig> change) throws IOException {
        WorkerConfig config = WorkerConfig.onFreePorts(directory);
        change.accept(config);
        return Worker.start(config);
    }

    JsonNode json() throws IOException {
        return new ObjectMapper().readTree(out);
    }
}
