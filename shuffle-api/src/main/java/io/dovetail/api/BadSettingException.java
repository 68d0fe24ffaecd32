package io.dovetail.api;

/** The settings cannot be used. The message is one line that says where, what is wrong and what is expected. */
public final class BadSettingException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public BadSettingException(String message) {
        super(message);
    }
}
