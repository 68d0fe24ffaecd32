package io.dovetail.testing;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.TextNode;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Starts Flink's processes as the scripts of its distribution do, which is not published to Maven. */
final class FlinkLauncher {
    static final String JOB_MANAGER = "jobmanager";

    private static final Pattern SIZE = Pattern.compile("(?i)(\\d+) *([kmg])b?");
    private static final List<String> MODULE_ACCESS = Stream.concat(
                    Stream.of(
                                    "java.io",
                                    "java.lang",
                                    "java.lang.reflect",
                                    "java.net",
                                    "java.nio",
                                    "java.text",
                                    "java.time",
                                    "java.util",
                                    "java.util.concurrent",
                                    "java.util.concurrent.atomic",
                                    "java.util.concurrent.locks",
                                    "sun.nio.ch")
                            .map(name -> "--add-opens=java.base/" + name + "=ALL-UNNAMED"),
                    Stream.of("--add-exports=java.base/sun.net.util=ALL-UNNAMED"))
            .toList();

    private final ProcessGroup group;
    private final String classPath;
    private final List<String> jvmFlags;
    private final Map<String, String> settings;
    private final String configFolder;

    FlinkLauncher(ProcessGroup group, List<Path> classPath, List<String> jvmFlags, Map<String, String> settings) {
        this.group = group;
        this.classPath = classPath.stream().map(Path::toString).collect(joining(File.pathSeparator));
        this.jvmFlags = jvmFlags;
        this.settings = new TreeMap<>(settings);
        this.configFolder = group.subfolder("conf").toString();

        StringBuilder yaml = new StringBuilder();
        // A JSON string is a YAML string too.
        this.settings.forEach((key, value) -> yaml.append(key + ": " + TextNode.valueOf(value) + "\n"));
        group.write("conf", "config.yaml", yaml.toString());
    }

    String rest(String path) throws IOException {
        return Loopback.request("GET", setting("rest.address"), Integer.parseInt(setting("rest.port")), path);
    }

    ChildProcess jobManager() {
        ProcessBuilder command = java(
                group.hostOf(JOB_MANAGER),
                List.of("-Xmx1g"),
                "org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint",
                List.of("--configDir", configFolder));
        return group.launch(new ChildProcess(group.logFile(JOB_MANAGER), run -> command, run -> rest("/overview")));
    }

    ChildProcess taskManager() {
        String name = group.nextName("taskmanager");
        Host host = group.hostOf(name);
        List<String> memory = List.of(
                "-Xmx" + bytes("framework.heap.size", "task.heap.size"),
                "-XX:MaxDirectMemorySize=" + bytes("framework.off-heap.size", "task.off-heap.size", "network.max"));
        return group.launch(new ChildProcess(
                group.logFile(name),
                run -> java(
                        host,
                        memory,
                        "org.apache.flink.runtime.taskexecutor.TaskManagerRunner",
                        List.of(
                                "--configDir",
                                configFolder,
                                "-Dtaskmanager.host=" + host.address(),
                                "-Dtaskmanager.bind-host=" + host.address(),
                                "-Dtaskmanager.resource-id=" + name + "-run-" + run)),
                run -> checkRegistered(name + "-run-" + run)));
    }

    /** Starts the ZooKeeper server that comes inside Flink's jars. */
    ChildProcess zooKeeper(int port) {
        String config = String.join(
                "\n",
                "dataDir=" + group.subfolder("zookeeper"),
                "clientPortAddress=" + Loopback.HOST,
                "clientPort=" + port,
                "tickTime=500",
                "maxSessionTimeout=120000",
                "forceSync=no",
                "admin.enableServer=false");
        ProcessBuilder command = java(
                Host.LOOPBACK,
                // Empty nodes stay. Flink's Curator never stands for election again if the node of its latch was
                // deleted while its JobManager was frozen (CURATOR-724).
                List.of("-Xmx256m", "-Dznode.container.checkIntervalMs=" + Integer.MAX_VALUE),
                "org.apache.flink.shaded.zookeeper3.org.apache.zookeeper.server.ZooKeeperServerMain",
                List.of(group.write("conf", "zoo.cfg", config).toString()));
        return group.launch(new ChildProcess(
                group.logFile("zookeeper"), run -> command, run -> Loopback.connect(Loopback.HOST, port)));
    }

    /** Starts {@code flink run}, which stays attached until the job ends. */
    ChildProcess client(Class<?> main, Map<String, String> jobSettings, List<String> arguments) {
        String name = group.nextName("client");
        List<String> words = new ArrayList<>(List.of("run"));
        jobSettings.forEach((key, value) -> words.add("-D" + key + "=" + value));
        Path jar = JobJar.write(main, group.subfolder("jars").resolve(name + ".jar"));
        words.addAll(List.of("--class", main.getName(), jar.toString()));
        words.addAll(arguments);
        ProcessBuilder command =
                java(Host.LOOPBACK, List.of("-Xmx512m"), "org.apache.flink.client.cli.CliFrontend", words);
        return group.launch(new ChildProcess(group.logFile(name), run -> command, run -> {}));
    }

    private void checkRegistered(String resourceId) throws IOException {
        if (!rest("/taskmanagers").contains('"' + resourceId + '"')) {
            throw new IOException(resourceId + " has not registered");
        }
    }

    private ProcessBuilder java(Host host, List<String> memory, String mainClass, List<String> arguments) {
        List<String> words = new ArrayList<>();
        words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        words.addAll(memory);
        words.addAll(MODULE_ACCESS);
        words.add("-Djava.io.tmpdir=" + group.subfolder("tmp"));
        words.add("-Dorg.slf4j.simpleLogger.showDateTime=true");
        words.add("-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS");
        words.addAll(jvmFlags);
        words.addAll(List.of("-cp", classPath, mainClass));
        words.addAll(arguments);
        ProcessBuilder command =
                new ProcessBuilder(host.command(words)).directory(group.folder().toFile());
        command.environment().keySet().removeIf(name -> name.startsWith("FLINK_"));
        command.environment().put("FLINK_CONF_DIR", configFolder);
        return command;
    }

    /** Adds up parts of a TaskManager's memory. */
    private long bytes(String... parts) {
        long total = 0;
        for (String part : parts) {
            String key = "taskmanager.memory." + part;
            Matcher size = SIZE.matcher(setting(key));
            if (!size.matches()) {
                throw new IllegalArgumentException(key + " is '" + setting(key) + "'; write a size such as 128m");
            }
            int unit = "kmg".indexOf(Character.toLowerCase(size.group(2).charAt(0))) + 1;
            total += Long.parseLong(size.group(1)) << (10 * unit);
        }
        return total;
    }

    private String setting(String key) {
        return settings.getOrDefault(key, "");
    }
}
