package io.dovetail.spark;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class PackagesTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.dovetail.spark");

    /** Scala's collections other than these differ between 2.12 and 2.13. */
    @Test
    void usesOnlyWhatTheJarBundlesOrEverySparkHas() {
        classes()
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        "java..",
                        "io.dovetail.spark..",
                        "io.dovetail.api..",
                        "io.dovetail.master.core..",
                        "io.netty.buffer",
                        "com.google.common..",
                        "org.roaringbitmap",
                        "org.slf4j",
                        "org.jspecify..",
                        "org.apache.spark..",
                        "scala",
                        "scala.collection",
                        "scala.collection.concurrent",
                        "scala.concurrent",
                        "scala.math",
                        "scala.reflect",
                        "scala.runtime",
                        "scala.util")
                .check(CLASSES);
    }

    @Test
    void theDriverAndTheTasksKnowEachOtherOnlyByMessages() {
        slices().matching("io.dovetail.(**)").should().beFreeOfCycles().check(CLASSES);
        noClasses()
                .that()
                .resideInAPackage("..task")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("..driver")
                .check(CLASSES);
        noClasses()
                .that()
                .resideInAPackage("..driver")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("..task")
                .check(CLASSES);
    }
}
