package io.dovetail.master;

import io.dovetail.api.ClusterInfo;
import io.dovetail.api.SafeText;
import java.util.Map;
import org.apache.flink.configuration.Configuration;

/** Reads from a JobManager's configuration which cluster it is. */
public final class ClusterInfoReader {
    private static final String KUBERNETES_ID = "kubernetes.cluster-id";
    private static final String KUBERNETES_NAMESPACE = "kubernetes.namespace";
    private static final String YARN_ID = "yarn.application.id";

    /** Flink's YARN client gives its JobManager the application's id in this variable. */
    private static final String YARN_VARIABLE = "_APP_ID";

    private ClusterInfoReader() {}

    public static ClusterInfo of(Configuration configuration, Map<String, String> environment) {
        String kubernetes = clip(configuration.getString(KUBERNETES_ID, ""));
        if (!kubernetes.isBlank()) {
            String namespace = configuration.getString(KUBERNETES_NAMESPACE, "default");
            return ClusterInfo.of(KUBERNETES_ID, kubernetes).with(KUBERNETES_NAMESPACE, clip(namespace));
        }
        String yarn = configuration.getString(YARN_ID, environment.getOrDefault(YARN_VARIABLE, ""));
        return yarn.isBlank() ? ClusterInfo.empty() : ClusterInfo.of(YARN_ID, clip(yarn));
    }

    private static String clip(String value) {
        return SafeText.clip(value, ClusterInfo.MAX_VALUE_LENGTH);
    }
}
