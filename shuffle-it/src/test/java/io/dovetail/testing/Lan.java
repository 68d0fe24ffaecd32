package io.dovetail.testing;

import static com.google.common.base.Preconditions.checkState;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Hosts in network namespaces, each with a {@link Cable} to one switch. The switch is a bridge in this JVM's namespace,
 * so the test is one cable away from each host, and two hosts are two cables apart.
 */
public final class Lan implements AutoCloseable {
    private static final String SUBNET = "192.0.2.";

    private record Attached(Host host, Cable cable) {}

    private final Path cableProgram;
    private final Cable.Quality quality;
    private final Map<String, Attached> hosts = new LinkedHashMap<>();

    public Lan(Path directory, Cable.Quality quality) {
        checkState(
                System.getenv("DOVETAIL_TEST_OWN_NETWORK") != null,
                "This would change the machine's own network; run it with mvn verify -Pnetwork");
        this.cableProgram = directory.resolve("cable");
        this.quality = quality;
        run(List.of("cc", "-O2", "-Wall", "-o", cableProgram.toString(), "src/test/network/cable.c"));
        ip("link set lo up");
        // Left to itself, a bridge changes its hardware address as ports are added.
        ip("link add switch address 02:00:00:00:00:01 type bridge");
        ip("address add " + SUBNET + "1/24 dev switch");
        ip("link set switch up");
    }

    /** Gives each process a host of its own, named as its log is: {@code worker-0}, {@code jobmanager}... */
    public ProcessCluster.Builder spread(ProcessCluster.Builder cluster) {
        return cluster.hosts(name -> attached(name).host());
    }

    public String address(String host) {
        return attached(host).host().address();
    }

    public Cable cable(String host) {
        return attached(host).cable();
    }

    /** The process is killed when this JVM ends, at the latest. */
    public Process start(String host, List<String> command) throws IOException {
        return OrphanGuard.start(new ProcessBuilder(attached(host).host().command(command)).redirectErrorStream(true));
    }

    /** Sets the most that TCP may buffer for one connection, here and on each host. */
    public void setTcpBuffers(int sendBytes, int receiveBytes) {
        List<String> command = List.of(
                "sysctl", "net.ipv4.tcp_wmem=4096 16384 " + sendBytes, "net.ipv4.tcp_rmem=4096 131072 " + receiveBytes);
        run(command);
        hosts.values().forEach(each -> run(each.host().command(command)));
    }

    private Attached attached(String name) {
        return hosts.computeIfAbsent(name, this::attach);
    }

    private Attached attach(String name) {
        int number = hosts.size() + 2;
        Cable cable;
        try {
            cable = new Cable(cableProgram, "port" + number, "eth0", quality);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        ip("netns add " + name);
        ip("link set eth0 netns " + name);
        ip("link set port" + number + " master switch up");
        ip("-n " + name + " address add " + SUBNET + number + "/24 dev eth0");
        ip("-n " + name + " link set eth0 up");
        ip("-n " + name + " link set lo up");
        return new Attached(new Host(SUBNET + number, List.of("ip", "netns", "exec", name)), cable);
    }

    private static void ip(String arguments) {
        run(List.of(("ip " + arguments).split(" ")));
    }

    private static void run(List<String> command) {
        Programs.run(new ProcessBuilder(command));
    }

    @Override
    public void close() {
        hosts.forEach((name, each) -> {
            each.cable().close();
            ip("netns delete " + name);
        });
        ip("link delete switch");
    }
}
