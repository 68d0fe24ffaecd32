package io.dovetail.worker.common;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.netty.channel.ConnectTimeoutException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.ProtocolException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ConnectionProblemTest {
    static Stream<Arguments> failures() {
        return Stream.of(
                Arguments.of(
                        new ConnectException("finishConnect(..) failed with error(-111): Verbindungsaufbau abgelehnt"),
                        "the connection was refused",
                        "Start it"),
                Arguments.of(
                        new ConnectException("Connection refused: /192.0.2.1:7470"),
                        "the connection was refused",
                        "Start it"),
                Arguments.of(
                        new ConnectException("finishConnect(..) failed with error(-110)"),
                        "it did not answer in time",
                        "firewall"),
                Arguments.of(new ConnectTimeoutException("after 30000 ms"), "it did not answer in time", "firewall"),
                Arguments.of(new NoRouteToHostException(), "its machine cannot be reached", "on the network"),
                Arguments.of(new UnknownHostException("a.example"), "the name does not resolve", "--peers"),
                Arguments.of(new SocketException("Connection reset"), "the connection broke off", "its log"),
                Arguments.of(new SSLHandshakeException("no cipher"), "TLS failed (no cipher)", "--tls.ca"),
                Arguments.of(new RefusedException(Reason.DENIED, "it takes only TLS"), "it takes only TLS", "--tls.ca"),
                Arguments.of(new ProtocolException("it speaks HTTP"), "it speaks HTTP", "--http-port"));
    }

    @ParameterizedTest
    @MethodSource("failures")
    void aFailureGetsPlainWordsAndANextStep(Exception failure, String text, String advice) {
        ConnectionProblem problem = ConnectionProblem.of(new CompletionException(failure));

        assertThat(problem.text()).startsWith(text);
        assertThat(problem.advice()).contains(advice);
    }
}
