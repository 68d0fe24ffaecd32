package io.dovetail.api.tls;

import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.OpenSslSessionContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.security.NoSuchAlgorithmException;
import java.security.PublicKey;
import java.security.interfaces.ECPublicKey;
import java.security.interfaces.RSAPublicKey;
import java.util.Arrays;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;

/** The implementations of TLS. BoringSSL encrypts about three times as fast, but supports fewer keys and systems. */
public enum TlsEngine {
    BORINGSSL("BoringSSL"),
    JDK("the JDK's engine");

    /** Netty's binding does not offer signatures by larger curves, or by Ed25519. */
    private static final int MAX_BORINGSSL_CURVE_BITS = 384;

    private final String label;

    TlsEngine(String label) {
        this.label = label;
    }

    /** Loads BoringSSL's library on first use. */
    public static TlsEngine fastest() {
        return OpenSsl.isAvailable() ? BORINGSSL : JDK;
    }

    /** Returns the fastest engine that can serve a certificate with this key. */
    public static TlsEngine fastestFor(PublicKey key) {
        boolean isSupported = key instanceof RSAPublicKey
                || (key instanceof ECPublicKey ec && ec.getParams().getOrder().bitLength() <= MAX_BORINGSSL_CURVE_BITS);
        return isSupported ? fastest() : JDK;
    }

    /** Names the engine for a log, and says why if it is the slower one. */
    public String describe() {
        if (this == BORINGSSL) {
            return label;
        }
        return label
                + (OpenSsl.isAvailable()
                        ? ", since the faster BoringSSL takes only RSA, P-256 and P-384 keys"
                        : ", since the faster BoringSSL did not load (" + OpenSsl.unavailabilityCause() + ")");
    }

    /** Applies the JVM's protocol versions and ciphers. BoringSSL's ciphers for TLS 1.3 are fixed, however. */
    public SslContext build(SslContextBuilder builder) throws SSLException, NoSuchAlgorithmException {
        SSLParameters allowed = SSLContext.getDefault().getDefaultSSLParameters();
        List<String> ciphers = Arrays.stream(allowed.getCipherSuites())
                .filter(cipher -> this == JDK || OpenSsl.isCipherSuiteAvailable(cipher))
                .toList();
        SslContext context = builder.sslProvider(this == JDK ? SslProvider.JDK : SslProvider.OPENSSL)
                .protocols(allowed.getProtocols())
                .ciphers(ciphers)
                .build();
        if (context.sessionContext() instanceof OpenSslSessionContext sessions) {
            // A resumed session would skip the check of the certificate.
            sessions.setSessionCacheEnabled(false);
        }
        return context;
    }
}
