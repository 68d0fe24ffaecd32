package io.dovetail.worker.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.worker.config.WorkerConfig;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class MainTest {
    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();
    private final CommandLine command =
            Main.commandLine(Map.of()).setOut(new PrintWriter(out)).setErr(new PrintWriter(err));

    @Test
    void listensOnLoopbackByDefault() {
        WorkerConfig config = parse("worker", "--dir", "/data");
        assertThat(config.bind.isLoopbackAddress()).isTrue();
        assertThat(config.port).isEqualTo(7470);
        assertThat(config.httpPort).isEqualTo(7471);
    }

    @Test
    void takesFlagsAsPeopleWriteThem() throws Exception {
        WorkerConfig config =
                parse("worker", "--dir=/a b,c", "--dir", "/@d", "--bind", "[::1]", "--port=0", "--http-port", " 0");
        assertThat(config.dirs).containsExactly(Path.of("/a b,c"), Path.of("/@d"));
        assertThat(config.bind).isEqualTo(InetAddress.getByName("::1"));
        assertThat(config.port).isZero();
        assertThat(config.httpPort).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            worker --dir d --port seven       | --port: 'seven' is not a port from 1 to 65535
            worker --dir d --port 65536       | --port: '65536' is not a port
            worker --dir d --http-port=-1     | --http-port: '-1' is not a port
            worker --dir d --port 7471        | --port and --http-port are both 7471
            worker --dir d --port 1 --port 2  | '--port' (N) should be specified only once
            worker --dir d --port             | Missing required parameter for option '--port'
            worker --dir d --bind [::1]:7470  | --bind: '[::1]:7470' is not an IP address or a host name
            worker --dir d --bind=            | --bind: '' is not an IP address
            worker --dir=                     | --dir: '' is not a path
            worker --dir /a,/b                | '/a,/b' is not one directory; repeat --dir
            worker                            | Missing --dir DIR
            worker --dirs d                   | Did you mean --dir?
            workr                             | Did you mean worker?
            release 123                       | '123' is not a whole job id
            status --url ftp://127.0.0.1      | is not one worker's HTTP address
            check http://127.0.0.1            | is a URL or a path, not an address
            """)
    void explainsAWrongCommandLineInOneLine(String line, String explanation) {
        assertThat(command.execute(line.split(" "))).isEqualTo(2);
        assertThat(err.toString()).hasLineCount(1).startsWith("dovetail: ").contains(explanation, "--help");
    }

    @Test
    void aValueCannotBreakTheLine() {
        assertThat(command.execute("worker", "--port", "1\n2")).isEqualTo(2);
        assertThat(err.toString()).hasLineCount(1).contains("'1?2'");
    }

    @Test
    void needsACommand() {
        assertThat(command.execute()).isEqualTo(2);
        assertThat(err.toString()).contains("subcommand", "dovetail --help");
    }

    @Test
    void helpGivesEveryFlagAndDefault() {
        assertThat(command.execute("worker", "--help")).isZero();
        assertThat(out.toString()).contains("--dir=DIR", "--bind=ADDRESS", "--port=N", "7470", "7471");
    }

    @ParameterizedTest
    @ValueSource(strings = {"worker", "status", "jobs", "job", "release", "check", "keygen", "token"})
    void everyCommandHasHelpAndAVersion(String name) {
        assertThat(command.execute(name, "--help")).isZero();
        assertThat(command.execute(name, "--version")).isZero();
        assertThat(out.toString()).contains("Usage: dovetail " + name, "Exit status:", "Dovetail (not packaged)");
    }

    @Test
    void showsTheSettingsWithoutStarting() {
        assertThat(command.execute("worker", "--show-settings", "--dir", "/a", "--jobstore.cache-size", "1g"))
                .isZero();
        assertThat(out.toString().lines())
                .contains("dir: [/a]  # --dir", "port: 7470  # the default")
                .contains("jobstore.cache-size: 1 GB  # --jobstore.cache-size");
    }

    private WorkerConfig parse(String... arguments) {
        WorkerCommand worker = command.parseArgs(arguments)
                .subcommand()
                .commandSpec()
                .commandLine()
                .getCommand();
        return worker.settings().config();
    }
}
