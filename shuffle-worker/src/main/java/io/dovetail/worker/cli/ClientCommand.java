package io.dovetail.worker.cli;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import io.dovetail.api.Sizes;
import io.dovetail.worker.config.WorkerConfig;
import java.io.IOException;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that queries the service. It calls {@link #ask}, and derives its output and exit status from that JSON. */
abstract class ClientCommand extends Subcommand {
    static final String URL_VARIABLE = "DOVETAIL_URL";

    private static final String DEFAULT_URL = "127.0.0.1:" + WorkerConfig.DEFAULT_HTTP_PORT;

    @Option(
            names = "--url",
            paramLabel = "URL",
            description = "Any worker's HTTP port. Default: " + URL_VARIABLE + ", or else " + DEFAULT_URL + ".")
    private @Nullable String url;

    @Option(names = "--json", description = "Print JSON, for scripts.")
    private boolean json;

    @Mixin
    KeyOptions keyOptions = new KeyOptions();

    @Mixin
    TlsOptions tlsOptions = new TlsOptions();

    abstract JsonNode ask() throws IOException;

    abstract void print(JsonNode answer, PrintWriter out);

    boolean showsProblem(JsonNode answer) {
        return false;
    }

    final ApiClient api() throws CommandException {
        String address = url != null ? url : Main.environmentOf(spec).getOrDefault(URL_VARIABLE, DEFAULT_URL);
        return new ApiClient(address, keyOptions.token(), tlsOptions.knowingOwnWorker());
    }

    @Override
    public final Integer call() throws IOException {
        JsonNode answer = ask();
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            // The JSON is escaped to ASCII, so that no locale can damage a name.
            ObjectWriter writer =
                    new ObjectMapper().writerWithDefaultPrettyPrinter().with(JsonWriteFeature.ESCAPE_NON_ASCII);
            out.println(writer.writeValueAsString(answer));
        } else {
            print(answer, out);
        }
        out.flush();
        return (showsProblem(answer) ? Exit.PROBLEM : Exit.OK).code;
    }

    static String bytes(JsonNode owner, String field) {
        return Sizes.format(owner.path(field).asLong());
    }

    static String text(JsonNode owner, String field) {
        return owner.path(field).asText();
    }

    static long number(JsonNode owner, String field) {
        return owner.path(field).asLong();
    }
}
