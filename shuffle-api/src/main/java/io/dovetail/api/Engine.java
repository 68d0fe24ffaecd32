package io.dovetail.api;

/** The words that an engine's users know, for messages. Nothing else may depend on the engine. */
public enum Engine {
    FLINK("Flink", "JobManager", ""),
    SPARK("Spark", "driver", "spark.");

    /** The option in a {@link ClusterInfo} that marks a job as a Spark application. */
    public static final String SPARK_APPLICATION_ID = "spark.app.id";

    public final String title;

    /** The process that holds the shuffle master. */
    public final String master;

    private final String keyPrefix;

    Engine(String title, String master, String keyPrefix) {
        this.title = title;
        this.master = master;
        this.keyPrefix = keyPrefix;
    }

    public static Engine of(ClusterInfo cluster) {
        return cluster.options().containsKey(SPARK_APPLICATION_ID) ? SPARK : FLINK;
    }

    /** Returns a {@code dovetail.*} key as this engine's users write it. */
    public String key(String name) {
        return keyPrefix + name;
    }
}
