package io.dovetail.api;

/** Thrown for an invalid setting. The message is one line: where it is, what is wrong and what is expected. */
public final class BadSettingException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public BadSettingException(String message) {
        super(message);
    }
}
