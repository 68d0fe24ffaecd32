package io.dovetail.it.hosts;

import static io.dovetail.it.hosts.DirectoryFixture.eventually;
import static io.dovetail.it.hosts.SavedFiles.assertWarned;
import static io.dovetail.it.hosts.SavedFiles.base64;
import static io.dovetail.it.hosts.SavedFiles.save;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Secret;
import io.dovetail.it.hosts.SavedFiles.Mistake;
import io.dovetail.testing.Launcher;
import io.dovetail.worker.http.Tokens;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The keys file, a tenant's secret file and a token, as scripts, editors and chats leave them. */
class KeysFileIT {
    private static final String SECRET = Secret.random().reveal();
    private static final String OTHER = Secret.random().reveal();
    private static final String ETL = "etl=" + SECRET;
    private static final String ADS = "ads=" + OTHER;
    private static final String TOKEN = tokenOf("etl", SECRET);
    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    private Launcher launcher;

    @BeforeEach
    void createLauncher(@TempDir Path scratch) throws IOException {
        launcher = new Launcher(scratch);
    }

    @AfterEach
    void stop() {
        launcher.close();
    }

    @Test
    void keygenEndsTheLastLineOfTheFileThatItAppendsTo() throws IOException {
        save(launcher, "keys", ETL);
        String script = "\"$@\" >>keys; printf '# The next' >>keys; \"$@\" >>keys; \"$@\" >>keys;"
                + " printf '[%s]' \"$(\"$@\")\"";

        Launcher.Run run = launcher.wrappedIn("sh", "-ec", script, "sh").run("keygen", "ads");

        assertThat(run.output()).matches("\\[ads=[0-9a-f]{64}]");
        assertThat(Files.readString(launcher.workingDirectory().resolve("keys")))
                .matches(ETL + "\nads=[0-9a-f]{64}\n# The next\n(ads=[0-9a-f]{64}\n){2}");
    }

    @Test
    void eachWayToSaveAKeyGivesThatKey() throws IOException {
        List<String> forms = List.of(
                "\uFEFFNAME=SECRET\r\n",
                "\uFEFFNAME=SECRET\r",
                "\t NAME \t=\u00A0SECRET \t\u2009\n",
                "\u200BNAME=\u200ESECRET\u200D\u2060\n",
                "NAME=SECRET # until May\n",
                "export NAME=SECRET\n",
                "NAME=\"SECRET\"\nNAME='SECRET'\n",
                "NAME=“SECRET”\n",
                "\"NAME=SECRET\" \r\n",
                "`NAME=SECRET`\n",
                "NAME=SECRET\u001A\n");
        StringBuilder file = new StringBuilder();
        List<String> tokens = new ArrayList<>();
        for (String form : forms) {
            for (String secret : List.of(Secret.random().reveal(), "base64+of/" + tokens.size() + "/bytes==")) {
                String name = "team" + tokens.size();
                file.append(form.replace("NAME", name).replace("SECRET", secret));
                tokens.add(tokenOf(name, secret));
            }
        }
        save(launcher, "keys", file.toString());

        Launcher.Run worker = launcher.worker("--dir", "data", "--keys", "keys");

        assertThat(tokens)
                .allSatisfy(token -> assertThat(statusFor(worker, token)).isEqualTo(200));
        assertThat(worker.output()).doesNotContain("Check the keys file");
    }

    @Test
    void joinedKeysStopTheStart() throws IOException {
        save(launcher, "keys", "# Ours\n" + ETL + ADS + "\n");

        assertThat(launcher.refusal("--dir", "data", "--keys", "keys"))
                .contains("on line 2, two keys are joined; put a line break")
                .doesNotContain(SECRET, OTHER);
    }

    @Test
    @Tag("faults")
    @Tag("more-faults")
    void aRunningWorkerExplainsEachMistakeAndKeepsTheKey() throws IOException {
        save(launcher, "keys", ETL + "\n");
        Launcher.Run worker = launcher.worker("--dir", "data", "--keys", "keys");
        byte[] utf16 = ("\uFEFF" + ETL + "\r\n# The next").getBytes(UTF_16LE);

        for (Mistake mistake : List.of(
                keys(ETL + "\uFEFF" + ADS + "\r\n", "on line 1, two keys are joined"),
                keys(ETL + "#ads\n" + ADS, "on line 1, a comment is joined"),
                keys("etl=" + ETL, "on line 1, the secret is itself a line"),
                keys(ETL + "%\n", "on line 1, there is punctuation next to"),
                keys(ETL + "\\n" + ADS, "on line 1, a line break is written as"),
                keys(ADS + "\netl: " + SECRET, "on line 2, there is no '=' after the name"),
                keys("etl=${DOVETAIL_ETL_SECRET}\n", "on line 1, the secret is a variable"),
                keys(base64(ETL + "\n" + ADS), "base64 -d"),
                keys(ETL.substring(0, 40), "cut short inside the secret of etl"),
                new Mistake("keys", Bytes.concat(utf16, ADS.getBytes(UTF_8)), "has UTF-8 appended"),
                new Mistake("keys", Bytes.concat((ADS + "\n").getBytes(UTF_8), utf16), "NUL bytes from line 2"),
                keys(ETL + "\n# For ads" + ADS, "on line 2, a key is inside a comment"),
                keys(ETL + "\na=hush!0123456789(abcdeb=hush!0123456789(abcde", "is read as one secret"),
                keys(ETL + "\nAdmin=" + OTHER, "on line 2, the name differs only in letter case"))) {
            assertWarned(launcher, worker, List.of(mistake));
            assertThat(statusFor(worker, TOKEN)).as(mistake.explanation()).isEqualTo(200);
        }
        assertWarned(launcher, worker, List.of(keys("etl=" + OTHER, "no longer has a secret that it had for etl")));
        assertThat(worker.output()).doesNotContain(SECRET.substring(0, 16), OTHER.substring(0, 16));
    }

    @Test
    @Tag("faults")
    @Tag("more-faults")
    void aFileThatIsBeingSavedIsNoFaultAndOneThatStaysAwaySetsAMetric() throws IOException {
        String monitorsKey = "monitor=" + OTHER + "\n";
        save(launcher, "keys", monitorsKey);
        Path keys = launcher.workingDirectory().resolve("keys");
        Launcher.Run worker = launcher.worker("--dir", "data", "--keys", "keys");
        String stale = "\ndovetail_keys_file_stale ";

        // Through a pipe, exactly one of the worker's reads gets each content: unreadable, and half written.
        for (String once : List.of("\0", "monitor=" + OTHER.substring(0, 20))) {
            Files.move(SavedFiles.makePipe(keys.resolveSibling("pipe")), keys, ATOMIC_MOVE);
            String secret = Secret.random().reveal();
            try (OutputStream read = Files.newOutputStream(keys)) {
                save(launcher, "keys", monitorsKey + "etl=" + secret + "\n");
                read.write(once.getBytes(UTF_8));
            }
            eventually(
                    () -> assertThat(statusFor(worker, tokenOf("etl", secret))).isEqualTo(200));
        }
        assertThat(worker.output()).doesNotContain("Cannot use");
        assertThat(metricsOf(worker)).contains(stale + "0");

        Files.delete(keys);
        eventually(() -> assertThat(metricsOf(worker)).contains(stale + "1"));
        assertThat(worker.output()).contains("it does not exist");
        save(launcher, "keys", monitorsKey);
        eventually(() -> assertThat(metricsOf(worker)).contains(stale + "0"));
    }

    /** Such a secret is valid in itself, so only the worker's refusal shows the mistake. */
    @Test
    @Tag("faults")
    @Tag("more-faults")
    void aRefusedSecretThatIsEncodedOrJoinedSaysSo() throws IOException {
        save(launcher, "keys", ETL);
        Launcher.Run worker = launcher.worker("--dir", "data", "--keys", "keys");

        for (Mistake mistake : List.of(
                new Mistake("secret", base64(SECRET + "\n").replace("\r\n", ""), "looks encoded once more"),
                new Mistake("secret", SECRET + OTHER, "may be two, joined without a line break"))) {
            save(launcher, mistake.file(), mistake.content());
            assertThat(launcher.run("check", "--keys", "secret", "--as", "etl", worker.address())
                            .output())
                    .contains(mistake.explanation())
                    .doesNotContain(SECRET.substring(0, 16));
        }
    }

    /** The commands read a tenant's file with the code that reads {@code dovetail.secret-file}. */
    @Test
    @Tag("faults")
    @Tag("more-faults")
    void aTenantsFileGivesItsSecretOrTheCause() throws IOException {
        for (byte[] content : List.of(
                SECRET.getBytes(UTF_8),
                ("\uFEFF\"" + SECRET + "\" \r\n").getBytes(UTF_16LE),
                ("# As sed leaves them in a rotation\n" + OTHER + "\n" + SECRET + "\u200B\n").getBytes(UTF_8))) {
            save(launcher, "secret", content);
            assertThat(launcher.run("token", "--keys", "secret", "--as", "etl").output())
                    .isEqualToIgnoringNewLines(TOKEN);
        }
        for (Mistake mistake : List.of(
                new Mistake("secret", TOKEN, "there is a token"),
                new Mistake(
                        "secret", SECRET.substring(0, 40) + "\n" + SECRET.substring(40), "one secret on one line"))) {
            save(launcher, mistake.file(), mistake.content());
            assertThat(launcher.run("token", "--keys", "secret", "--as", "etl").output())
                    .contains("on line 1", mistake.explanation())
                    .doesNotContain(SECRET.substring(0, 16));
        }
        assertThat(launcher.run("token", "--keys", SECRET).output())
                .contains("looks like a secret")
                .doesNotContain(SECRET);
    }

    @Test
    @Tag("faults")
    @Tag("more-faults")
    void aPastedTokenWorks() throws IOException {
        save(launcher, "keys", ETL);
        Launcher.Run worker = launcher.worker("--dir", "data", "--keys", "keys");
        String script = "export DOVETAIL_TOKEN=\"$(cat token)\"; exec \"$@\"";
        save(launcher, "token", "\uFEFF\"Bearer " + TOKEN + "\u200B\"\r\n");

        Launcher.Run jobs = launcher.wrappedIn("sh", "-c", script, "sh").run("jobs", "--url", worker.url());

        assertThat(jobs.awaitExit()).as(jobs.output()).isZero();
    }

    @Test
    @Tag("faults")
    @Tag("more-faults")
    void aPasswordWithASlashIsNeitherDialledNorShown() {
        assertThat(launcher.run("status", "--url", "http://127.0.0.1:" + Launcher.freePort() + "/hidden@127.0.0.1")
                        .output())
                .contains("Percent-encode")
                .doesNotContain("hidden");
    }

    private static Mistake keys(String content, String explanation) {
        return new Mistake("keys", content, explanation);
    }

    private static String tokenOf(String name, String secret) {
        return Tokens.bearer(new Key(name, Secret.of(secret)));
    }

    private static int statusFor(Launcher.Run worker, String token) {
        return get(worker, "/jobs/overview", token).statusCode();
    }

    private static String metricsOf(Launcher.Run worker) {
        return get(worker, "/metrics", tokenOf("monitor", OTHER)).body();
    }

    private static HttpResponse<String> get(Launcher.Run worker, String path, String token) {
        HttpRequest request = HttpRequest.newBuilder(URI.create(worker.url() + path))
                .header("Authorization", "Bearer " + token)
                .build();
        return HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
    }
}
