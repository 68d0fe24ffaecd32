package io.dovetail.api.client;

import java.io.IOException;

/** The master has declared the partition of a reader's channel lost, so its producer must run again. */
public final class PartitionLostException extends IOException {
    private static final long serialVersionUID = 1L;

    private final int channel;

    public PartitionLostException(int channel, String message) {
        super(message);
        this.channel = channel;
    }

    public int channel() {
        return channel;
    }
}
