package io.dovetail.worker.cli;

import io.dovetail.api.tls.ClientTls;
import io.dovetail.api.tls.PemFile;
import java.io.IOException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The argument that says whether a command uses TLS, and whom it trusts. */
final class TlsOptions {
    private static final String FLAG = "--tls.ca";
    private static final String CA_VARIABLE = "DOVETAIL_TLS_CA";
    private static final String CERT_VARIABLE = "DOVETAIL_TLS_CERT";

    private final Map<String, String> environment;

    @Option(
            names = FLAG,
            paramLabel = "FILE",
            description = "For workers that use TLS: a PEM file with their CAs, or none. Default: the one that "
                    + CA_VARIABLE + " names.")
    private @Nullable String file;

    TlsOptions(Map<String, String> environment) {
        this.environment = environment;
    }

    /** Checks every name, as Flink does. */
    ClientTls strict() throws CommandException {
        return open(false);
    }

    /**
     * In a worker's own environment, its certificate also passes at addresses that it does not name, such as loopback.
     */
    ClientTls knowingOwnWorker() throws CommandException {
        return open(true);
    }

    private ClientTls open(boolean knowsOwnWorker) throws CommandException {
        Optional<PemFile> ca = file != null ? pemFile(FLAG, file) : pemFile(CA_VARIABLE, environment.get(CA_VARIABLE));
        if (ca.isEmpty()) {
            return ClientTls.OFF;
        }
        Optional<PemFile> own = pemFile(CERT_VARIABLE, knowsOwnWorker ? environment.get(CERT_VARIABLE) : null);
        try {
            List<X509Certificate> underAnyName = own.isEmpty()
                    ? List.of()
                    : own.get().certificates(own.get().read()).subList(0, 1);
            return ClientTls.trusting(ca.get(), underAnyName);
        } catch (IOException e) {
            throw new CommandException(Exit.USAGE, String.valueOf(e.getMessage()));
        }
    }

    private static Optional<PemFile> pemFile(String setting, @Nullable String text) throws CommandException {
        if (text == null || text.strip().equals("none")) {
            return Optional.empty();
        }
        try {
            return Optional.of(new PemFile(setting, PemFile.pathOf(text.strip())));
        } catch (IllegalArgumentException e) {
            throw new CommandException(Exit.USAGE, setting + " is wrong: " + e.getMessage() + ".");
        }
    }
}
