package io.dovetail.master.core.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.base.Splitter;
import com.google.common.base.Throwables;
import io.dovetail.api.BadSettingException;
import io.dovetail.api.Engine;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.auth.Secret;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClientCredentialsTest {
    private static final String OLD = "hush-0123456789abcdef";
    private static final String NEW = "hush-fedcba9876543210";

    private static List<String> secrets(ClientCredentials credentials) {
        return credentials.credentials().keys().join().stream()
                .map(key -> key.secret().reveal())
                .toList();
    }

    @Test
    void withoutATenantThereIsNoKey() {
        ClientCredentials credentials = ClientCredentials.from(Map.of(), Engine.FLINK);
        assertThat(credentials.principal()).isEqualTo(Principal.ANYONE);
        assertThat(secrets(credentials)).isEmpty();
    }

    @Test
    void toStringHidesTheSecret() {
        ClientCredentials credentials = ClientCredentials.from(
                Map.of(ClientCredentials.TENANT, "etl", ClientCredentials.SECRET, OLD), Engine.FLINK);
        assertThat(secrets(credentials)).containsExactly(OLD);
        assertThat(credentials.toString()).doesNotContain("hush");
    }

    @Test
    void aChangedFileAddsItsSecretForAnHourAndABadOneChangesNothing(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("secret"), "\uFEFF" + OLD + "\r\n");
        AtomicReference<Instant> now = new AtomicReference<>(Instant.EPOCH);
        Principal tenant = new Principal("etl");
        ClientCredentials credentials = new ClientCredentials(tenant, new SecretFile(tenant, file, now::get));
        assertThat(secrets(credentials)).containsExactly(OLD);

        Files.writeString(file, "etl=" + NEW + "\n");
        await().atMost(Duration.ofMinutes(1)).until(() -> secrets(credentials).equals(List.of(NEW, OLD)));
        Files.writeString(file, "");
        assertThat(secrets(credentials)).containsExactly(NEW, OLD);
        Files.delete(file);
        assertThat(secrets(credentials)).containsExactly(NEW, OLD);

        now.set(Instant.EPOCH.plus(Duration.ofMinutes(61)));
        await().atMost(Duration.ofMinutes(1)).until(() -> secrets(credentials).equals(List.of(NEW)));
    }

    @Test
    void aFileWithBothSecretsOfARotationOffersTheLastOneFirst(@TempDir Path directory) throws IOException {
        String old = Secret.random().reveal();
        String next = Secret.random().reveal();
        for (String text : List.of(
                old + "\n" + next + "\n",
                "# Ours\r\nexport etl = '" + old + "'\r\netl=" + next + "\u200B # since May",
                "admin=" + OLD + "\netl=" + old + "\netl=" + next)) {
            Path file = Files.writeString(directory.resolve("secret"), text);
            assertThat(secrets(ClientCredentials.from(
                            Map.of(ClientCredentials.TENANT, "etl", ClientCredentials.SECRET_FILE, file.toString()),
                            Engine.FLINK)))
                    .containsExactly(next, old);
        }
    }

    @Test
    void aHalfWrittenSecretDoesNotDisplaceThePreviousOne(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("secret"), OLD);
        Principal tenant = new Principal("etl");
        ClientCredentials credentials = new ClientCredentials(tenant, new SecretFile(tenant, file, Instant::now));

        for (String text : List.of(NEW.substring(0, 17), NEW)) {
            Files.writeString(file, text);
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> secrets(credentials).get(0).equals(text));
        }
        assertThat(secrets(credentials)).containsExactly(NEW, OLD);
    }

    @Test
    void theSourceOfASecretThatMayBeEncodedSaysSo(@TempDir Path directory) throws IOException {
        Path file = Files.write(directory.resolve("secret"), Base64.getEncoder().encode((OLD + "\n").getBytes(UTF_8)));

        assertThat(new SecretFile(new Principal("etl"), file, Instant::now).source())
                .contains("dovetail.secret-file", "base64 -d");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            tenant:etl                                                  | goes with dovetail.secret
            secret:hush-0123456789abcdef                                | dovetail.tenant goes with
            tenant:etl secret:hush-0123456789abcdef secret-file:/a      | keep one
            tenant:etl secret:hush                                      | dovetail.secret has a bad value
            tenant:hush-0123456789abcdef0123456789abcdef0123 secret:etl | dovetail.tenant has a bad value
            tenant:etl secret:ads=hush-0123456789abcdef0123456789abcdef | is not exactly etl
            tenant:etl secret:hush-0123456789abcdefetl=hush-0123456789a | two keys are joined
            tenant:monitor secret:hush-0123456789abcdef                 | cannot run jobs
            tenant:peer secret:hush-0123456789abcdef                    | cannot run jobs
            tenant:etl secret-file:hush-0123456789abcdef                | it does not exist
            """)
    void aBadSettingIsReportedWithoutItsValue(String settings, String explanation) {
        Map<String, String> configuration = new HashMap<>();
        Splitter.on(' ')
                .withKeyValueSeparator(':')
                .split(settings)
                .forEach((key, value) -> configuration.put("dovetail." + key, value));
        assertThatThrownBy(() -> ClientCredentials.from(configuration, Engine.FLINK))
                .isInstanceOf(BadSettingException.class)
                .hasMessageContaining(explanation)
                .satisfies(e -> assertThat(Throwables.getStackTraceAsString(e)).doesNotContain("hush"));
    }
}
