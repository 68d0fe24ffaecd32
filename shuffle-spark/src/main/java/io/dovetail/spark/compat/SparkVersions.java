package io.dovetail.spark.compat;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Rejects a Spark on which the plugin would fail with an obscure error. */
public final class SparkVersions {
    private static final Logger LOG = LoggerFactory.getLogger(SparkVersions.class);
    private static final Pattern VERSION = Pattern.compile("(\\d{1,4})\\.(\\d{1,4}).*");
    private static final int NEWEST_TESTED_MINOR = 3;

    private SparkVersions() {}

    public static void check(String sparkVersion) {
        Matcher version = VERSION.matcher(sparkVersion);
        if (!version.matches()) {
            LOG.warn("Spark's version is '{}', so Dovetail cannot check that it is supported.", sparkVersion);
            return;
        }
        int major = Integer.parseInt(version.group(1));
        int minor = Integer.parseInt(version.group(2));
        if (major != 4 && !(major == 3 && minor == 5)) {
            throw new IllegalStateException("Dovetail runs on Spark 3.5 and 4.x, and this is Spark " + sparkVersion
                    + ". Use one of those, or remove spark.shuffle.manager.");
        }
        if (major == 4 && minor > NEWEST_TESTED_MINOR) {
            LOG.warn("Dovetail is tested on Spark up to 4.{}, and this is {}.", NEWEST_TESTED_MINOR, sparkVersion);
        }
    }
}
