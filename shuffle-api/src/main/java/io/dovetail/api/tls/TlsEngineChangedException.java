package io.dovetail.api.tls;

import java.io.IOException;

/** A handshake failed with BoringSSL, and the next connection to that worker will use the JDK's engine. */
public final class TlsEngineChangedException extends IOException {
    private static final long serialVersionUID = 1L;

    TlsEngineChangedException(IOException cause) {
        super(cause.getMessage(), cause);
    }
}
