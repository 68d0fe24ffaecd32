package io.dovetail.api.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ScramTest {
    private static final List<Key> KEYS = List.of(new Key("etl", Secret.random()));

    @Test
    void bothSidesReproduceTheExampleInRfc7677() throws Exception {
        byte[] salt = Base64.getDecoder().decode("W22ZaJ0SNY7soEsUEjb6gQ==");
        List<Scram.Salted> pencil = List.of(Scram.salted("pencil", salt));
        String nonces = "rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";

        ScramClient client = new ScramClient("user", pencil, salt, nonces.substring(0, 20), null);
        assertThat(client.first()).isEqualTo("n,,n=user,r=rOprNGfwEbeRWgbNEkqO");
        ScramServer server = new ScramServer(client.first(), name -> salt, nonces.substring(20));
        assertThat(server.challenge()).isEqualTo("r=" + nonces + ",s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096");
        List<String> proofs = client.answer(server.challenge());
        assertThat(proofs).containsExactly("c=biws,r=" + nonces + ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=");
        String serverFinal = server.verifySalted(proofs, pencil).orElseThrow().serverFinal();
        assertThat(serverFinal).isEqualTo("v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
        assertThat(client.isProvedBy(serverFinal)).isTrue();
    }

    @Test
    void anExchangeCannotBeReplayedToEitherSide() throws Exception {
        ScramClient client = new ScramClient(KEYS, null);
        ScramServer server = new ScramServer(client.first());
        List<String> proofs = client.answer(server.challenge());
        String serverFinal = server.verify(proofs, KEYS).orElseThrow().serverFinal();

        assertThatThrownBy(() -> new ScramServer(client.first()).verify(proofs, KEYS))
                .isInstanceOf(ProtocolException.class);
        ScramClient next = new ScramClient(KEYS, null);
        assertThat(next.isProvedBy(serverFinal)).isFalse();
        assertThatThrownBy(() -> next.answer(server.challenge())).isInstanceOf(ProtocolException.class);
        next.answer(new ScramServer(next.first()).challenge());
        assertThat(next.isProvedBy(serverFinal)).isFalse();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"i=4096 | i=2000000000", "i=4096 | i=1", ",s= | ,s=AAAA"})
    void aWorkerCannotChooseTheSaltOrTheIterations(String from, String to) throws Exception {
        ScramClient client = new ScramClient(KEYS, null);
        String challenge = new ScramServer(client.first()).challenge().replace(from, to);
        assertThatThrownBy(() -> client.answer(challenge)).isInstanceOf(ProtocolException.class);
    }

    @Test
    void theBindingToAnAddressCannotBeStripped() throws Exception {
        ScramClient client = new ScramClient(KEYS, new InetSocketAddress(InetAddress.getLoopbackAddress(), 1));
        ScramServer server = new ScramServer(client.first().replace(Scram.BOUND, Scram.UNBOUND));
        List<String> proofs = client.answer(server.challenge());

        assertThatThrownBy(() -> server.verify(proofs, KEYS)).isInstanceOf(ProtocolException.class);
        String rewritten = proofs.get(0).replaceFirst("c=[^,]+", "c=biws");
        assertThat(server.verify(List.of(rewritten), KEYS)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "n,,n=,r=x", "n,a=admin,n=etl,r=x", "y,,n=etl,r=x", "n,,n=../x,r=x", "n,,n=a\nb,r=x"})
    void aMalformedFirstMessageIsRefused(String first) {
        assertThatThrownBy(() -> new ScramServer(first)).hasMessage("the first message of the handshake is malformed");
    }
}
