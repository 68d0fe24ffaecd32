package io.dovetail.dist;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(strings = {"flink/dovetail-flink-2.jar", "flink/dovetail-flink-1.20.jar", "spark/dovetail-spark.jar"})
class PluginJarIT {
    private static final String ISOLATED = "META-INF/dovetail/isolated/";

    private final Path jar;
    private final boolean isForFlink;

    PluginJarIT(String name) {
        jar = Distribution.HOME.resolve(name);
        isForFlink = name.startsWith("flink");
    }

    @Test
    void holdsNothingThatCouldClashOnTheEnginesClassPath() throws IOException {
        Pattern ours = Pattern.compile("io/dovetail/.*"
                + "|org/apache/flink/runtime/io/network/partition/consumer/[^/]*"
                + "|META-INF/(MANIFEST.MF|LICENSE|NOTICE|licenses/.*|dovetail/.*|native/libio_dovetail_shaded_.*)"
                + "|META-INF/services/(io\\.dovetail|org\\.apache\\.flink)\\..*");
        assertThat(files(jar))
                .filteredOn(name -> !ours.matcher(name).matches() || name.startsWith("io/dovetail/worker/"))
                .isEmpty();
        Pattern ofOtherEngine =
                Pattern.compile(isForFlink ? "io/dovetail/spark/" : "/flink/|io/dovetail/master/\\w+\\.class");
        assertThat(files(jar)).noneMatch(ofOtherEngine.asPredicate());
    }

    /** An older Java then runs the engine with the jar unused, and can be told that the plugin needs Java 17. */
    @Test
    void theEngineLoadsOnlyClassesThatItsSettingsNameAndThoseAreForJava8() throws IOException {
        assertThat(files(jar)).noneMatch(name -> name.matches("META-INF/services/(?!io\\.dovetail\\.).*"));
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            assertThat(files(jar))
                    .filteredOn(name -> name.matches(
                            "io/dovetail/(flink/(\\w+Factory|JavaVersion)|spark/DovetailShuffleManager)\\.class"))
                    .hasSizeGreaterThan(isForFlink ? 1 : 0)
                    .allSatisfy(
                            name -> assertThat(ByteBuffer.wrap(read(zip, name)).getShort(6))
                                    .as("the class format of %s", name)
                                    .isEqualTo((short) 52));
        }
    }

    @Test
    void refersToNoLibraryByItsOriginalName() throws IOException {
        Pattern original = Pattern.compile("(?<!/)(io/netty|com/google|org/roaringbitmap|org/apache/commons/io)/");
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            for (String name : files(jar)) {
                if (name.endsWith(".class")) {
                    String constants = new String(read(zip, name), ISO_8859_1);
                    assertThat(original.matcher(constants).find()).as(name).isFalse();
                }
            }
        }
    }

    /** Only workers talk to the bucket. The pattern also finds a class that is relocated or isolated. */
    @Test
    void holdsNothingOfTheAwsSdkOrItsLibraries() throws IOException {
        Predicate<String> ofSdk = Pattern.compile("software[/.]amazon|org/apache/hc/|org/reactivestreams/")
                .asPredicate();
        assertThat(files(Distribution.library("sdk-core"))).anyMatch(ofSdk);
        assertThat(files(jar)).noneMatch(ofSdk);
    }

    @Test
    void holdsThePluginItsLibrariesAndTheirNotices() throws IOException {
        assertThat(files(jar))
                .contains(
                        isForFlink
                                ? "io/dovetail/flink/DovetailShuffleServiceFactory.class"
                                : "io/dovetail/spark/DovetailShuffleManager.class",
                        isForFlink
                                ? "io/dovetail/master/DovetailShuffleMaster.class"
                                : "io/dovetail/master/core/ShuffleCoordinator.class",
                        "io/dovetail/shaded/com/google/common/util/concurrent/internal/InternalFutures.class",
                        "io/dovetail/shaded/com/google/common/net/HostAndPort.class",
                        "io/dovetail/shaded/org/roaringbitmap/RoaringBitmap.class",
                        "META-INF/native/libio_dovetail_shaded_netty_transport_native_epoll_x86_64.so",
                        "META-INF/native/libio_dovetail_shaded_netty_transport_native_epoll_aarch_64.so",
                        ISOLATED + "net/jpountz/util/linux/amd64/liblz4-java.so",
                        ISOLATED + "net/jpountz/util/linux/aarch64/liblz4-java.so",
                        "META-INF/LICENSE",
                        "META-INF/NOTICE",
                        "META-INF/licenses/lz4.txt");
    }

    @Test
    void holdsEveryLicenceThatTheNoticeNames() throws IOException {
        assertThat(files(jar))
                .containsAll(Distribution.namedLicences().stream()
                        .map(name -> "META-INF/" + name)
                        .toList());
    }

    @Test
    void hasNativeLibrariesForX86AndArm() throws IOException {
        for (String library : List.of("epoll", "lz4", "zstd", "tcnative")) {
            assertThat(NativeLibraries.machines(List.of(jar), library))
                    .as(library)
                    .contains(NativeLibraries.X86_64, NativeLibraries.ARM64);
        }
    }

    @Test
    void holdsLz4Unchanged() throws IOException {
        Path lz4 = Distribution.library("lz4-java");
        try (ZipFile plugin = new ZipFile(jar.toFile());
                ZipFile original = new ZipFile(lz4.toFile())) {
            List<String> names =
                    files(lz4).stream().filter(name -> name.startsWith("net/")).toList();
            assertThat(names).isNotEmpty();
            for (String name : names) {
                assertThat(read(plugin, ISOLATED + name)).as(name).isEqualTo(read(original, name));
            }
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void epollLoads() throws Exception {
        try (URLClassLoader loader = asInFlink()) {
            loader.loadClass("io.dovetail.shaded.io.netty.channel.epoll.Epoll")
                    .getMethod("ensureAvailability")
                    .invoke(null);
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void boringSslLoads() throws Exception {
        try (URLClassLoader loader = asInFlink()) {
            assertThat(loader.loadClass("io.dovetail.api.tls.TlsEngine")
                            .getMethod("fastest")
                            .invoke(null))
                    .hasToString("BORINGSSL");
        }
    }

    @Test
    void nativeLz4LoadsBesideTheOneThatFlinkShips() throws Exception {
        try (URLClassLoader loader = asInFlink()) {
            loader.loadClass("net.jpountz.lz4.LZ4Factory")
                    .getMethod("nativeInstance")
                    .invoke(null);

            Method load = loader.loadClass("io.dovetail.api.block.NativeLibraryLoader")
                    .getDeclaredMethod("load", String.class);
            load.setAccessible(true);
            assertThat(load.invoke(null, "Lz4Compressor"))
                    .extracting("compressor")
                    .satisfies(lz4 -> {
                        assertThat(lz4.getClass().getSimpleName()).contains("JNI");
                        assertThat(lz4.getClass().getClassLoader()).isNotSameAs(loader);
                    });
        }
    }

    @Test
    void holdsZstandardForBothKindsOfLinuxAndLeavesItOutOfTheWorker() throws IOException {
        assertThat(files(jar))
                .contains("META-INF/licenses/zstd.txt", "META-INF/licenses/zstd-jni.txt")
                .anyMatch(name -> name.startsWith(ISOLATED + "linux/amd64/libzstd-jni"))
                .anyMatch(name -> name.startsWith(ISOLATED + "linux/aarch64/libzstd-jni"));
        assertThat(Distribution.libraries())
                .noneMatch(library -> library.toFile().getName().contains("zstd"));
    }

    @Test
    void zstandardWorksFromTheJarAlone() throws Exception {
        try (URLClassLoader loader = asInFlink()) {
            Class<?> codec = loader.loadClass("io.dovetail.api.block.Codec");
            Object zstd =
                    codec.getMethod("compressor").invoke(codec.getField("ZSTD").get(null));
            byte[] content = "dovetail ".repeat(1_000).getBytes(ISO_8859_1);
            ByteBuffer frame = ByteBuffer.allocateDirect(content.length);
            byte[] restored = new byte[content.length];

            frame.limit((int) zstd.getClass()
                    .getMethod("compress", ByteBuffer.class, ByteBuffer.class)
                    .invoke(zstd, ByteBuffer.wrap(content), frame));
            zstd.getClass()
                    .getMethod("decompress", ByteBuffer.class, byte[].class, int.class)
                    .invoke(zstd, frame, restored, restored.length);

            assertThat(frame.remaining()).isLessThan(100);
            assertThat(restored).isEqualTo(content);
        }
    }

    @Test
    void readsAFileWithAByteOrderMarkFromTheJarAlone(@TempDir Path directory) throws Exception {
        try (URLClassLoader loader = asInFlink()) {
            Method readText = loader.loadClass("io.dovetail.api.io.SmallFiles").getMethod("readText", Path.class);
            for (Charset charset : List.of(UTF_8, StandardCharsets.UTF_16LE, StandardCharsets.UTF_16BE)) {
                for (String text : List.of("", "Größe")) {
                    Path file = Files.writeString(directory.resolve("secret"), "\uFEFF" + text, charset);
                    assertThat(readText.invoke(null, file)).isEqualTo(text);
                }
            }
        }
    }

    /** Loads the jar with nothing but the two libraries that Flink has too. */
    private URLClassLoader asInFlink() throws IOException {
        URL[] classPath = {
            Distribution.library("lz4-java").toUri().toURL(),
            Distribution.library("slf4j-api").toUri().toURL(),
            jar.toUri().toURL()
        };
        return new URLClassLoader(classPath, ClassLoader.getPlatformClassLoader());
    }

    private static List<String> files(Path jar) throws IOException {
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            return zip.stream()
                    .filter(entry -> !entry.isDirectory())
                    .map(ZipEntry::getName)
                    .toList();
        }
    }

    private static byte[] read(ZipFile zip, String name) throws IOException {
        return zip.getInputStream(zip.getEntry(name)).readAllBytes();
    }
}
