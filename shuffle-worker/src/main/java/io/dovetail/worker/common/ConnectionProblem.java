package io.dovetail.worker.common;

import io.dovetail.api.Failures;
import io.dovetail.api.tls.TlsMismatchException;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.unix.Errors;
import java.io.EOFException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.ProtocolException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;

/**
 * Why a request to a worker failed, in an operator's words.
 *
 * @param text a clause, such as "it did not answer in time"
 * @param advice the next step, in whole sentences
 * @param isSilence whether no process answered, as opposed to one that answered wrongly or refused
 */
public record ConnectionProblem(String text, String advice, boolean isSilence) {
    public static final ConnectionProblem TIMED_OUT = new ConnectionProblem(
            "it did not answer in time",
            "Check that its machine is up, that its process is not stuck or overloaded, that this is its --port,"
                    + " and that no firewall drops the connection.",
            true);
    public static final ConnectionProblem UNKNOWN_HOST =
            new ConnectionProblem("the name does not resolve", "Correct the name in --peers, or add it to DNS.", true);
    private static final ConnectionProblem REFUSED = new ConnectionProblem(
            "the connection was refused, so no worker listens there",
            "Start it on its data directories. If it was running, the end of its log says why it stopped. If it runs, check its --bind and --port.",
            true);
    private static final ConnectionProblem NO_ROUTE = new ConnectionProblem(
            "its machine cannot be reached", "Check that the machine is up and on the network.", true);
    private static final ConnectionProblem BROKEN = new ConnectionProblem(
            "the connection broke off",
            "It may be stopping or starting. If this lasts, read the end of its log.",
            true);
    private static final String TLS_ADVICE = "Check --tls.cert and --tls.ca on both workers.";

    public static ConnectionProblem of(Throwable failure) {
        Throwable cause = Failures.unwrap(failure);
        // A native transport has one exception for several errors, and gives Linux's error number in its message.
        String message = String.valueOf(cause.getMessage());
        if (cause instanceof ConnectTimeoutException
                || cause instanceof SocketTimeoutException
                || cause instanceof TimeoutException
                || (cause instanceof ConnectException
                        && (message.contains("timed out") || message.contains("(-110)")))) {
            return TIMED_OUT;
        } else if (cause instanceof ConnectException) {
            return message.contains("refused") || message.contains("(-111)") ? REFUSED : NO_ROUTE;
        } else if (cause instanceof NoRouteToHostException || message.contains("Network is unreachable")) {
            return NO_ROUTE;
        } else if (cause instanceof UnknownHostException) {
            return UNKNOWN_HOST;
        } else if (cause instanceof EOFException
                || cause instanceof SocketException
                || cause instanceof ClosedChannelException
                || cause instanceof Errors.NativeIoException) {
            return BROKEN;
        }
        String text = Failures.describe(cause);
        return new ConnectionProblem(
                cause instanceof SSLException ? "TLS failed (" + text + ")" : text, adviceOn(cause), false);
    }

    private static String adviceOn(Throwable cause) {
        if (cause instanceof TlsMismatchException
                || cause instanceof SSLException
                || RefusedException.is(cause, Reason.DENIED)) {
            return TLS_ADVICE;
        } else if (RefusedException.is(cause, Reason.BAD_KEY)) {
            return "Give every worker the same --keys file, and a worker behind address translation --advertise.";
        } else if (cause instanceof ProtocolException) {
            return "Check that the address is a worker's --port, and not its --http-port or another program's.";
        }
        return "Read the logs of both workers.";
    }
}
