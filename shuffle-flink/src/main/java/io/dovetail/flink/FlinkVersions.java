package io.dovetail.flink;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Rejects a plugin jar that was built for another line of Flink, before it fails with an obscure error. */
final class FlinkVersions {
    private static final Logger LOG = LoggerFactory.getLogger(FlinkVersions.class);
    private static final Pattern VERSION = Pattern.compile("(\\d{1,4})\\.(\\d{1,4}).*");
    private static final int NEWEST_TESTED_MINOR = 3;

    private FlinkVersions() {}

    /** {@code line} is the end of the jar's name: 1.20 or 2. */
    static void check(String flinkVersion, String line) {
        Matcher version = VERSION.matcher(flinkVersion);
        if (!version.matches()) {
            LOG.warn("Flink's version is '{}', so Dovetail cannot check that {} fits it.", flinkVersion, jar(line));
            return;
        }
        int major = Integer.parseInt(version.group(1));
        int minor = Integer.parseInt(version.group(2));
        if (major != 2 && !(major == 1 && minor == 20)) {
            throw new IllegalConfigurationException(
                    "Dovetail runs on Flink 1.20 and 2.x, and this is Flink " + flinkVersion + ".");
        }
        String needed = major == 2 ? "2" : "1.20";
        if (!needed.equals(line)) {
            throw new IllegalConfigurationException("Flink " + flinkVersion + " needs " + jar(needed)
                    + ". Put that in Flink's lib/ in place of " + jar(line) + ".");
        }
        if (major == 2 && minor > NEWEST_TESTED_MINOR) {
            LOG.warn("Dovetail is tested on Flink up to 2.{}, and this is {}.", NEWEST_TESTED_MINOR, flinkVersion);
        }
    }

    private static String jar(String line) {
        return "dovetail-flink-" + line + ".jar";
    }
}
