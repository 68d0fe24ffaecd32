package io.dovetail.it;

import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.simpleName;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameContaining;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameStartingWith;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.Architectures.LayeredArchitecture;
import io.dovetail.worker.store.Disk;
import java.io.IOException;
import java.io.ObjectInput;
import java.io.ObjectInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ModuleBoundariesTest {
    private static final String API = "io.dovetail.api..";
    private static final String MASTER = "io.dovetail.master..";
    private static final String CORE = "io.dovetail.master.core..";
    private static final String PLUGIN = "io.dovetail.flink..";
    private static final String WORKER = "io.dovetail.worker..";
    private static final String FLINK = "org.apache.flink..";

    /** What a plugin jar bundles, or finds in Flink's process. Anything else would be missing there. */
    private static final String[] IN_EVERY_PROCESS = {
        "java..",
        "javax..",
        "com.sun.management..",
        "io.netty..",
        "com.google.common..",
        "org.roaringbitmap..",
        "org.apache.commons.io..",
        "org.slf4j..",
        "org.jspecify..",
        "com.google.errorprone.annotations.."
    };

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.dovetail");

    @Test
    void theApiKnowsNeitherFlinkNorTheOtherModules() {
        assertUsesOnly(API, API, "net.jpountz..", "com.github.luben.zstd..");
    }

    @Test
    void theMastersCoreUsesOnlyTheApi() {
        assertUsesOnly(CORE, CORE, API);
    }

    @Test
    void theMasterUsesTheApiAndFlink() {
        assertUsesOnly(MASTER, MASTER, API, FLINK);
    }

    @Test
    void thePluginUsesTheApiTheMasterAndFlink() {
        assertUsesOnly(PLUGIN, PLUGIN, MASTER, API, FLINK);
    }

    @Test
    void theWorkerDoesNotKnowFlink() {
        noClasses()
                .that()
                .resideInAPackage(WORKER)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(FLINK, MASTER, PLUGIN)
                .check(CLASSES);
    }

    @Test
    void theHarnessRunsWithAnyFlinkVersionOrNone() {
        noClasses()
                .that()
                .resideInAPackage("io.dovetail.testing")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(FLINK, MASTER, PLUGIN)
                .check(CLASSES);
    }

    @Test
    void nothingUsesFlinksShadedLibraries() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.apache.flink.shaded..")
                .because("their packages change between Flink versions")
                .check(CLASSES);
    }

    @Test
    void nothingFromASocketOrADataDirectoryIsDeserializedByJava() {
        noClasses()
                .that()
                .resideInAnyPackage(API, WORKER, MASTER, PLUGIN)
                .and()
                // Flink deserializes a descriptor, from its own RPC, and hands it the stream.
                .haveNameNotMatching(".*\\.DovetailShuffleDescriptor(\\$.*)?")
                .should()
                .dependOnClassesThat(assignableTo(ObjectInput.class)
                        .or(resideInAnyPackage("java.beans..", "java.rmi..", "io.netty.handler.codec.serialization.."))
                        .or(simpleName("InstantiationUtil"))
                        .or(simpleName("SerializedValue")))
                .check(CLASSES);
        noClasses()
                .that()
                .resideInAnyPackage(API, WORKER, MASTER, PLUGIN)
                .should()
                .callConstructorWhere(target(owner(assignableTo(ObjectInputStream.class))))
                .orShould()
                .callMethodWhere(target(owner(simpleName("Yaml"))).and(target(nameStartingWith("load"))))
                .orShould()
                .callMethodWhere(target(nameContaining("DefaultTyping")))
                .check(CLASSES);
    }

    /** Within a module, a package may use only those to its left. A dot stands for the module's own package. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "api | . io auth block tls net history wire client",
                "master.core | model config registry tracking placement recovery . history",
                "flink | compat task .",
                "worker | common objectstore store auth tls replication server membership cluster history lifecycle http rest"
                        + " metrics web config . cli"
            })
    void packagesDependOneWay(String module, String order) {
        String root = "io.dovetail." + module;
        List<String> layers = List.of(order.split(" "));
        LayeredArchitecture rule = layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture();
        for (int i = 0; i < layers.size(); i++) {
            String layer = layers.get(i);
            rule = rule.layer(layer).definedBy(layer.equals(".") ? root : root + "." + layer + "..");
            rule = i == 0
                    ? rule.whereLayer(layer).mayNotAccessAnyLayer()
                    : rule.whereLayer(layer)
                            .mayOnlyAccessLayers(layers.subList(0, i).toArray(String[]::new));
        }
        rule.check(CLASSES.that(resideInAPackage(root + "..")));
    }

    @Test
    void noPackagesFormACycle() {
        slices().matching("io.dovetail.(**)").should().beFreeOfCycles().check(CLASSES);
    }

    @Test
    void everyPackageStatesItsJob() throws IOException {
        try (Stream<Path> modules = Files.list(Path.of(".."))) {
            List<Path> sources =
                    modules.map(module -> module.resolve("src/main/java")).toList();
            assertThat(CLASSES.that(resideInAnyPackage(API, MASTER, PLUGIN, WORKER)).stream()
                            .map(type -> type.getPackageName().replace('.', '/'))
                            .distinct())
                    .isNotEmpty()
                    .allMatch(name -> sources.stream()
                            .anyMatch(source -> Files.exists(source.resolve(name + "/package-info.java"))));
        }
    }

    @Test
    void onlyTheStoreAndTheWorkerThatBuildsItKnowOfDisks() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.dovetail.worker.store", "io.dovetail.worker")
                .should()
                .dependOnClassesThat(equivalentTo(Disk.class))
                .check(CLASSES);
    }

    private static void assertUsesOnly(String module, String... allowed) {
        classes()
                .that()
                .resideInAPackage(module)
                .should()
                .onlyDependOnClassesThat(resideInAnyPackage(IN_EVERY_PROCESS).or(resideInAnyPackage(allowed)))
                .check(CLASSES);
    }
}
