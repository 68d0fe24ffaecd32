package io.dovetail.it.hosts;

import static io.dovetail.it.hosts.SavedFiles.assertWarned;
import static io.dovetail.it.hosts.SavedFiles.save;
import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.it.hosts.SavedFiles.Mistake;
import io.dovetail.testing.Launcher;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The settings file and the quota file, as people paste and join them. */
class YamlFilesIT {
    @TempDir
    Path scratch;

    @Test
    void joinedSettingsReadLikeOneFile() throws IOException {
        Launcher.Run run = show("\uFEFF---\r\ndir:\t/a\u200B\r\nport: 7000\r\n"
                + "\uFEFF---\nport: 7000\nzone:\u2009“east”\n# The endkeys: /etc/keys\n\u001A");

        assertThat(run.awaitExit()).as(run.output()).isZero();
        assertThat(run.output())
                .contains("dir: [/a] ", "port: 7000 ", "zone: east ", "line 7: the comment ends in what looks like");
    }

    @Tag("faults")
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            dir: /aport: 1              | line 1: this is not valid YAML | put a line break
            dir: /a# The next file      | line 1: dir has '#' or '-'     | put a line break
            dir: /a#Next                | line 1: dir has '#' or '-'     | else use quotes
            dir: [/a]port: 1            | line 1: this is not valid YAML | put a line break
            dir:;\t- /a                 | line 2: this is not valid YAML | indent with spaces
            dir: /a;peers:;- one- two   | line 3: an item of peers has   | put a line break
            dir: /a---;port: 1          | line 1: dir has '#' or '-'     | put a line break
            dir:;- /a- /b               | line 2: an item of dir has     | put a line break
            dir:;  /a;  /b              | line 2: dir is not a list      | '- '
            dir:;  – /a                 | line 2: dir is not a list      | '- '
            dir: /a;port: \033[0m1      | line 2: there is a control     | remove it
            dir: /a;port: 1;port: 2     | line 3: port is set again      | keep one
            dir: /a;tls.key: LS0tLS1CRUdJTihush | line 2, tls.key        | not the content
            """)
    void aMistakeInTheSettingsIsRefusedAtItsLine(String lines, String cause, String fix) throws IOException {
        Launcher.Run run = show(lines.replace(';', '\n'));

        assertThat(run.awaitExit()).as(run.output()).isEqualTo(2);
        assertThat(run.output()).contains(cause, fix).doesNotContain("hush");
    }

    @Test
    @Tag("faults")
    void quotaFilesCanBeJoinedAndALostEntryIsLogged() throws IOException {
        String etl = "job: 1 GB\ntenants:\n  etl: {job: 2 GB}\n";
        try (Launcher launcher = new Launcher(scratch)) {
            save(launcher, "quotas", etl + "\uFEFF" + etl.replace("etl", "ads"));
            Launcher.Run worker = launcher.worker("--dir", "data", "--quota.file", "quotas");
            assertThat(worker.output()).contains("Read the quotas of 2 tenants");

            String joined = etl + "  # The next  ads: {job: 2 GB}\n";
            assertWarned(
                    launcher,
                    worker,
                    List.of(
                            new Mistake("quotas", joined, "line 4: the comment ends in"),
                            new Mistake("quotas", joined, "no longer has quotas for ads")));
            assertWarned(
                    launcher,
                    worker,
                    List.of(new Mistake("quotas", etl + etl.replace("2 GB", "3 GB"), "is listed again")));
        }
    }

    private Launcher.Run show(String settings) throws IOException {
        try (Launcher launcher = new Launcher(scratch)) {
            save(launcher, "worker.yaml", settings);
            return launcher.run("worker", "--config", "worker.yaml", "--show-settings");
        }
    }
}
