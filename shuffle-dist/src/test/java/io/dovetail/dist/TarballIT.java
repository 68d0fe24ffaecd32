package io.dovetail.dist;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TarballIT {
    @TempDir
    static Path scratch;

    private static Path target;
    private static Path home;

    @BeforeAll
    static void unpack() throws Exception {
        target = Files.createDirectory(scratch.resolve("with some spaces"));
        ProcessBuilder tar = new ProcessBuilder("tar", "-xpzf", Distribution.TARBALL.toString());
        assertThat(Outcome.of(tar.directory(target.toFile())).status()).isZero();
        home = target.resolve("dovetail-" + Distribution.VERSION);
    }

    @Test
    void holdsTheDistributionInOneTopFolder() throws IOException {
        assertThat(target.toFile().list()).containsExactly("dovetail-" + Distribution.VERSION);
        assertThat(contents(home))
                .isEqualTo(contents(Distribution.HOME))
                .contains("LICENSE", "NOTICE", "licenses/slf4j.txt", "bin/dovetail")
                .contains("README.md", "CHANGELOG.md", "docs/deployment.md", "docs/images/job-page.png")
                .contains("deploy/monitoring/alerts.yaml", "deploy/monitoring/dashboard.json")
                .contains("flink/dovetail-flink-2.jar", "flink/dovetail-flink-1.20.jar", "spark/dovetail-spark.jar");
    }

    @Test
    void theLinksAndPicturesOfItsPagesResolveInsideIt() throws IOException {
        Pattern relativeLink = Pattern.compile("(?:]\\(|(?:src|href)=\")(?![a-z]+:)([^)#\"]+)");
        List<Path> targets = new ArrayList<>();
        for (String name : contents(home)) {
            if (name.endsWith(".md")) {
                Path page = home.resolve(name);
                relativeLink
                        .matcher(Files.readString(page))
                        .results()
                        .forEach(link ->
                                targets.add(page.resolveSibling(link.group(1)).normalize()));
            }
        }
        assertThat(targets)
                .contains(home.resolve("docs/images/job-page.png"))
                .allSatisfy(target -> assertThat(target).exists().startsWith(home));
    }

    @Test
    void anyUserCanReadItAndOnlyTheOwnerCanChangeIt() throws IOException {
        for (String name : contents(home)) {
            Path path = home.resolve(name);
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)))
                    .as(name)
                    .isEqualTo(Files.isDirectory(path) || name.startsWith("bin/") ? "rwxr-xr-x" : "rw-r--r--");
        }
    }

    @Test
    void hasNoLinks() throws IOException {
        assertThat(contents(home)).noneMatch(name -> Files.isSymbolicLink(home.resolve(name)));
    }

    @Test
    void theNoticeNamesEveryLibrary() throws IOException {
        String announced = Files.readString(home.resolve("NOTICE"));
        assertThat(Distribution.libraries())
                .map(jar -> jar.getFileName().toString().replaceFirst("\\.[^.]*-\\d.*", ""))
                .filteredOn(group -> !group.equals("io.dovetail"))
                .isNotEmpty()
                .allSatisfy(group -> assertThat(announced).contains("(" + group + ")"));
    }

    @Test
    void holdsEveryLicenceThatTheNoticeNames() throws IOException {
        assertThat(Distribution.namedLicences())
                .contains("licenses/netty/NOTICE.txt")
                .allSatisfy(name -> assertThat(home.resolve(name)).isNotEmptyFile());
    }

    @Test
    void holdsTheLicencesOfWhatNettyContains() throws IOException {
        Path netty = home.resolve("licenses/netty");
        List<String> absent = Pattern.compile("license/\\S+\\.txt")
                .matcher(Files.readString(netty.resolve("NOTICE.txt")))
                .results()
                .map(MatchResult::group)
                .filter(name -> Files.notExists(netty.resolve(name)))
                .toList();
        assertThat(absent).containsExactlyInAnyOrder("license/LICENSE.dnsinfo.txt", "license/LICENSE.quiche.txt");
    }

    @Test
    void theWorkerHasNativeLibrariesForX86AndArm() throws IOException {
        for (String library : List.of("epoll", "lz4", "tcnative")) {
            assertThat(NativeLibraries.machines(Distribution.libraries(), library))
                    .as(library)
                    .contains(NativeLibraries.X86_64, NativeLibraries.ARM64);
        }
    }

    @Test
    void theWorkerComesWithoutFlink() throws IOException {
        assertThat(Distribution.libraries())
                .map(jar -> jar.getFileName().toString())
                .noneMatch(name -> name.contains("flink") || name.contains("master"));
    }

    /** Lists what is below a folder. */
    private static List<String> contents(Path directory) throws IOException {
        try (Stream<Path> paths = Files.walk(directory)) {
            return paths.skip(1)
                    .map(path -> directory.relativize(path).toString())
                    .sorted()
                    .toList();
        }
    }
}
