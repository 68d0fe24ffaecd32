package io.dovetail.it;

import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.simpleName;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameContaining;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameStartingWith;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.ObjectInput;
import java.io.ObjectInputStream;
import org.junit.jupiter.api.Test;

class ModuleBoundariesTest {
    private static final String API = "io.dovetail.api..";
    private static final String MASTER = "io.dovetail.master..";
    private static final String PLUGIN = "io.dovetail.flink..";
    private static final String WORKER = "io.dovetail.worker..";
    private static final String FLINK = "org.apache.flink..";

    /** What a plugin jar bundles, or finds in Flink's process. Anything else would be missing there. */
    private static final String[] IN_EVERY_PROCESS = {
        "java..",
        "javax..",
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
    void nothingFromASocketOrADataFolderIsDeserializedByJava() {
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

    @Test
    void modulesFormNoCycle() {
        slices().matching("io.dovetail.(*)..").should().beFreeOfCycles().check(CLASSES);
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
