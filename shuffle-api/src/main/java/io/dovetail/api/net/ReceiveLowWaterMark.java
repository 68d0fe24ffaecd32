package io.dovetail.api.net;

import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.unix.IntegerUnixChannelOption;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sets {@code SO_RCVLOWAT} while a large frame arrives, so that Linux wakes the loop once for the frame and not for
 * every packet. Does nothing without epoll. Confined to the channel's loop.
 */
public final class ReceiveLowWaterMark {
    private static final Logger LOG = LoggerFactory.getLogger(ReceiveLowWaterMark.class);

    /** Linux's numbers for SOL_SOCKET and SO_RCVLOWAT on x86-64 and arm64, for which Netty's epoll is bundled. */
    private static final ChannelOption<Integer> SO_RCVLOWAT = new IntegerUnixChannelOption("SO_RCVLOWAT", 1, 18);

    /** TLS may already have taken up to one record of the missing bytes from the socket. */
    private static final int TLS_RECORD_BYTES = 17 * 1024;

    private static final int MIN_BYTES = 32 * 1024;
    private static final int DEFAULT = 1;

    private static volatile boolean isSupported = true;

    private int current = DEFAULT;

    /** The peer must be sure to send {@code missingBytes} without waiting for this side. 0 restores the default. */
    public void expect(Channel channel, int missingBytes) {
        if (!(channel instanceof EpollSocketChannel socket) || !socket.isActive()) {
            return;
        }
        int wanted = missingBytes - TLS_RECORD_BYTES;
        // Before Linux 4.18, a mark beyond TCP's receive window is never reached.
        int next = wanted < MIN_BYTES || !isSupported
                ? DEFAULT
                : Math.min(wanted, socket.config().getReceiveBufferSize() / 4);
        try {
            if (next != current) {
                socket.config().setOption(SO_RCVLOWAT, next);
                current = next;
            }
        } catch (ChannelException e) {
            if (current != DEFAULT) {
                throw e;
            }
            isSupported = false;
            LOG.info("This system refuses SO_RCVLOWAT, so receiving takes more CPU time: {}", e.toString());
        }
    }
}
