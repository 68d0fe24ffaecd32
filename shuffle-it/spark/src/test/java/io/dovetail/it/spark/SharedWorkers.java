package io.dovetail.it.spark;

import java.nio.file.Path;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** For tests that harm no worker. After each, the workers must be empty. */
abstract class SharedWorkers extends SparkFixture {
    static Workers workers;

    @BeforeAll
    static void startWorkers(@TempDir Path shared) {
        workers = Workers.start(shared, 2);
    }

    @AfterAll
    static void stopWorkers() {
        workers.close();
    }

    @AfterEach
    @Override
    void closeAll() throws Exception {
        super.closeAll();
        workers.awaitEmpty();
    }

    SparkConf conf() {
        return workers.conf(folder);
    }
}
