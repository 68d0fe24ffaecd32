package io.dovetail.worker.cli;

import io.dovetail.api.tls.ClientTls;
import io.dovetail.api.tls.PemFile;
import io.dovetail.worker.tls.Certificates;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The option that turns TLS on for a command, and names the CAs to trust. */
final class TlsOptions {
    private static final String FLAG = "--tls.ca";
    private static final String CA_VARIABLE = "DOVETAIL_TLS_CA";
    private static final String CERT_VARIABLE = "DOVETAIL_TLS_CERT";

    @Spec(Spec.Target.MIXEE)
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    @Option(
            names = FLAG,
            paramLabel = "FILE",
            description = "For workers that use TLS: a PEM file with their CAs, or none. Default: the one that "
                    + CA_VARIABLE + " names.")
    private @Nullable String file;

    /** Kept by setting, since a command may connect twice and a pipe can be read only once. */
    private final Map<String, PemFile> opened = new HashMap<>();

    /** Checks the host name in every certificate, as the Flink plugin does. */
    ClientTls strict() throws CommandException {
        return open(false);
    }

    /** Also accepts the certificate in {@code DOVETAIL_TLS_CERT} at addresses that it omits, such as loopback. */
    ClientTls knowingOwnWorker() throws CommandException {
        return open(true);
    }

    private ClientTls open(boolean knowsOwnWorker) throws CommandException {
        Map<String, String> variables = Main.environmentOf(spec);
        PemFile ca = file != null ? pemFile(FLAG, file) : pemFile(CA_VARIABLE, variables.get(CA_VARIABLE));
        if (ca == null) {
            return ClientTls.OFF;
        }
        PemFile own = pemFile(CERT_VARIABLE, knowsOwnWorker ? variables.get(CERT_VARIABLE) : null);
        try {
            return ClientTls.trusting(
                    ca, own == null ? List.of() : new Certificates(own.certificates(own.read())).leaves());
        } catch (IOException e) {
            throw CommandException.usage(String.valueOf(e.getMessage()));
        }
    }

    private @Nullable PemFile pemFile(String setting, @Nullable String text) throws CommandException {
        if (text == null || text.strip().equals("none")) {
            return null;
        }
        try {
            return opened.computeIfAbsent(setting, same -> new PemFile(setting, PemFile.pathOf(text.strip())));
        } catch (IllegalArgumentException e) {
            throw CommandException.usage(setting + " is wrong: " + e.getMessage() + ".");
        }
    }
}
