package io.dovetail.it.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.testing.Launcher.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code --dir} as other programs spell a directory. */
class DirectorySpellingIT extends DirectoryFixture {
    @Test
    void aFileUrlMeansItsPathAndAnExistingNameIsTakenAsTyped() throws IOException {
        Path odd = Files.createDirectory(scratch.resolve("pci-0000:00,1 [a]"));

        Run worker = worker(
                "file://" + scratch + "/a",
                "FILE:" + scratch + "/b c",
                "file://localhost" + scratch + "/d/",
                odd.resolve("e"));

        assertThat(state(worker).path("disks").findValuesAsText("path"))
                .containsExactly(scratch + "/a", scratch + "/b c", scratch + "/d", odd + "/e");
        assertThat(namesIn(launcher.workingDirectory())).isEmpty();
    }

    @Test
    @Tag("faults")
    void dataBelowTheWorkingDirectoryIsNotLeftBehindSilently() throws Exception {
        Path meant = scratch.resolve("meant");
        Path made = Files.createDirectories(launcher.workingDirectory().resolve("file:" + meant));
        Run earlier = worker(made);
        data.write(earlier, 0);
        earlier.kill();

        assertThat(refusal("file://" + meant)).contains(made + "; move that directory to " + meant);

        Files.move(made, meant);
        data.verify(worker("file://" + meant), 0);
    }

    @ParameterizedTest
    @Tag("faults")
    @CsvSource(delimiterString = " => ", textBlock = """
            file://data/a => three slashes
            file://ROOT/a%20b => no %
            hdfs://namenode:8020/shuffle => a local path
            server:/export => a local path
            [SSD]ROOT/a => the disk's type
            ROOT/a:capacity=1T:disktype=SSD => the disk's type
            D:\\shuffle => Windows
            ROOT/a:ROOT/b => one directory
            ROOT/a ROOT/b => one directory
            a,b => one directory
            ROOT/$(POD_NAME) => not expanded
            ~/a => not expanded
            ROOT/${POD_NAME} => not expanded
            "ROOT/a" => quotation marks
            ROOT/disk{1...4} => list each directory
            ROOT/disk* => list each directory
            ROOT/a; => stray separator
            """)
    void anUnclearSpellingIsRefusedAndNothingIsMade(String spelling, String advice) throws IOException {
        String typed = spelling.replace("ROOT", scratch.toString());

        assertThat(refusal(typed)).contains("--dir", advice);

        assertThat(namesIn(scratch)).containsExactlyInAnyOrder("cwd", "logs");
        assertThat(namesIn(launcher.workingDirectory())).isEmpty();
    }
}
