package io.dovetail.worker.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.dovetail.api.SafeText;
import io.dovetail.api.io.ReloadingFile;
import io.dovetail.api.tls.ClientTls;
import io.dovetail.api.tls.PemFile;
import io.dovetail.api.tls.ServerCertificateVerifier;
import io.dovetail.api.tls.TlsEngine;
import io.dovetail.api.tls.TlsFlowControlHandler;
import io.dovetail.api.wire.Protocol;
import io.dovetail.api.wire.SessionMessages.ErrorResponse;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.worker.common.StartupException;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.CertificateException;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A worker's certificate for its ports, and the CAs that it trusts for its peers. Safe for all threads. */
public final class ServerTls implements AutoCloseable {
    public static final ServerTls OFF = new ServerTls(null, ClientTls.OFF, () -> {});

    private static final Logger LOG = LoggerFactory.getLogger(ServerTls.class);
    private static final char[] NO_PASSWORD = {};

    /** The type of a host name among a certificate's alternative names. */
    private static final int DNS_NAME = 2;

    private static final byte[] DATA_PORT_ANSWER = Protocol.greetAndRefuse(
            new ErrorResponse(
                    Reason.DENIED,
                    "it takes only TLS; give the PEM file of its CA in dovetail.tls.ca, or to a command or worker in --tls.ca"));
    private static final byte[] HTTP_PORT_ANSWER = badRequest(
            "{\"errors\":[\"This worker takes only TLS. Use https://, and give a command its CA in --tls.ca.\"]}");

    private record Identity(SslContext context, X509Certificate certificate) {}

    private final @Nullable ReloadingFile<Identity> identity;
    private final ClientTls towardsPeers;
    private final Runnable stopWatching;

    private ServerTls(@Nullable ReloadingFile<Identity> identity, ClientTls towardsPeers, Runnable stopWatching) {
        this.identity = identity;
        this.towardsPeers = towardsPeers;
        this.stopWatching = stopWatching;
    }

    public static ServerTls open(TlsFiles files) throws StartupException {
        if (!files.isOn()) {
            return OFF;
        }
        PemFile cert = required("--tls.cert", files.cert());
        PemFile key = required("--tls.key", files.key());
        PemFile ca = required("--tls.ca", files.ca());
        try {
            ClientTls towardsPeers = ClientTls.trusting(ca);
            ReloadingFile<Identity> reloading = PemFile.reloading(List.of(cert, key), (contents, previous) -> {
                Certificates certificates = new Certificates(cert.certificates(contents.get(0)));
                PrivateKeys.Pair own = PrivateKeys.pair(key, contents.get(1), cert, certificates.leaves());
                List<X509Certificate> chain = certificates.chainOf(own.certificate());
                warnOfUnused(cert, certificates, chain);
                TlsEngine engine = TlsEngine.fastestFor(chain.get(0).getPublicKey());
                SslContext context = contextOf(engine, cert, chain, own.key());
                report(engine, chain, ca);
                return new Identity(context, chain.get(0));
            });
            Stream.of(cert, key, ca)
                    .filter(PemFile::isPipe)
                    .forEach(pipe ->
                            LOG.warn("{} is a pipe, which can be read only once, so a renewal needs a restart.", pipe));
            return new ServerTls(reloading, towardsPeers, reloading.watch());
        } catch (IOException e) {
            throw new StartupException("Cannot set up TLS: " + e.getMessage());
        }
    }

    private static PemFile required(String flag, Optional<Path> path) throws StartupException {
        if (path.isEmpty()) {
            throw new StartupException(flag + " is missing: TLS needs --tls.cert, --tls.key and --tls.ca."
                    + " For a self-signed certificate, give the same file in --tls.ca.");
        }
        return new PemFile(flag, path.get());
    }

    private static SslContext contextOf(TlsEngine engine, PemFile file, List<X509Certificate> chain, PrivateKey key)
            throws IOException {
        try {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            store.setKeyEntry("worker", key, NO_PASSWORD, chain.toArray(X509Certificate[]::new));
            KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
            keys.init(store, NO_PASSWORD);
            return engine.build(SslContextBuilder.forServer(keys));
        } catch (GeneralSecurityException | SSLException e) {
            throw file.error(
                    "cannot be used (" + e.getMessage() + "); it must hold the worker's certificate, and its issuers");
        }
    }

    private static void warnOfUnused(PemFile file, Certificates certificates, List<X509Certificate> chain) {
        certificates.all().stream()
                .filter(certificate -> !chain.contains(certificate))
                .forEach(unused -> LOG.warn(
                        "{} has a certificate of {}, expiring at {}, that is not in the chain of the worker's key, and"
                                + " is not sent. Remove it, or give the key or the issuer that belongs to it.",
                        file,
                        SafeText.quote(unused.getSubjectX500Principal()),
                        unused.getNotAfter().toInstant()));
    }

    /** Only warns of a bad chain, since a running worker keeps its data and loads renewed files when they arrive. */
    private static void report(TlsEngine engine, List<X509Certificate> chain, PemFile ca) {
        LOG.info(
                "Both ports use TLS, with a certificate that expires at {}, and with {}.",
                chain.get(0).getNotAfter().toInstant(),
                engine.describe());
        try {
            new ServerCertificateVerifier(ca, ca.read(), List.of()).checkChain(chain);
        } catch (IOException | CertificateException e) {
            LOG.warn("Clients may refuse this worker: {}.", e.getMessage());
        }
    }

    private static byte[] badRequest(String json) {
        return ("HTTP/1.1 400 Bad Request\r\nconnection: close\r\ncontent-type: application/json\r\ncontent-length: "
                        + json.length() + "\r\n\r\n" + json)
                .getBytes(US_ASCII);
    }

    /** Whether the certificate or its key is missing or invalid, so that an earlier pair is served. */
    public boolean isStale() {
        return identity != null && identity.isStale();
    }

    public ClientTls towardsPeers() {
        return towardsPeers;
    }

    /** Returns a name under which a client accepts this worker at the IP address, or else that address itself. */
    public String nameAt(String ip) {
        Collection<List<?>> names;
        try {
            names = identity == null ? null : identity.get().certificate.getSubjectAlternativeNames();
        } catch (CertificateParsingException e) {
            // No client accepts such a certificate, and the client's error says why.
            return ip;
        }
        if (names == null || names.stream().anyMatch(name -> ip.equals(name.get(1)))) {
            return ip;
        }
        return names.stream()
                .filter(name -> name.get(0).equals(DNS_NAME))
                .map(name -> name.get(1).toString())
                .filter(name -> !name.startsWith("*"))
                .findFirst()
                .orElse(ip);
    }

    public void addToDataPort(ChannelPipeline pipeline) {
        addTo(pipeline, DATA_PORT_ANSWER);
    }

    public void addToHttpPort(ChannelPipeline pipeline) {
        addTo(pipeline, HTTP_PORT_ANSWER);
    }

    private void addTo(ChannelPipeline pipeline, byte[] answerToPlainText) {
        if (identity != null) {
            pipeline.addLast(new PlainTextGuard(answerToPlainText));
            TlsFlowControlHandler.addTo(
                    pipeline,
                    identity.get().context.newHandler(pipeline.channel().alloc()),
                    ServerTls::explain);
        }
    }

    private static IOException explain(IOException failure) {
        String problem = "the TLS handshake failed (" + failure.getMessage() + "); the client's log says why";
        return failure instanceof SSLHandshakeException ? new ProtocolException(problem) : failure;
    }

    @Override
    public void close() {
        stopWatching.run();
    }
}
