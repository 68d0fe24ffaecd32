package io.dovetail.conformance;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;

/**
 * Runs a worker for each folder given, from the distribution's jars. Prints the first one's HTTP port and all data
 * ports, answers each byte of input with their totals, and ends with its input.
 * It uses reflection because this module compiles without Dovetail.
 */
final class WorkerHost {
    static final String REPLY = "host> ";

    /** Bytes of input that close the first worker, and start it again on the same ports. */
    static final char CLOSE = '-';

    static final char START = '+';

    private WorkerHost() {}

    public static void main(String[] folders) throws Exception {
        List<Object> workers = new ArrayList<>();
        StringJoiner ports = new StringJoiner(" ");
        for (String folder : folders) {
            Object worker = start(Files.createDirectories(Path.of(folder)), 0, 0);
            workers.add(worker);
            ports.add(call(worker, "port").toString());
        }
        int port = (int) call(workers.get(0), "port");
        int httpPort = (int) call(workers.get(0), "httpPort");
        System.out.println(REPLY + httpPort + " " + ports);
        for (int command = System.in.read(); command >= 0; command = System.in.read()) {
            if (command == CLOSE) {
                call(workers.get(0), "close");
            } else if (command == START) {
                workers.set(0, start(Path.of(folders[0]), port, httpPort));
            }
            System.out.println(REPLY + total(workers, "bytesWritten") + " " + total(workers, "storedBytes") + " "
                    + total(workers, "partitions"));
        }
        System.exit(0);
    }

    private static Object start(Path folder, int port, int httpPort) throws Exception {
        Object config = Class.forName("io.dovetail.worker.config.WorkerConfig")
                .getMethod("onFreePorts", Path[].class)
                .invoke(null, (Object) new Path[] {folder});
        config.getClass().getField("port").set(config, port);
        config.getClass().getField("httpPort").set(config, httpPort);
        return Class.forName("io.dovetail.worker.Worker")
                .getMethod("start", config.getClass())
                .invoke(null, config);
    }

    private static long total(List<Object> workers, String statistic) throws Exception {
        long total = 0;
        for (Object worker : workers) {
            total += ((Number) call(call(worker, "stats"), statistic)).longValue();
        }
        return total;
    }

    private static Object call(Object target, String name, Object... arguments) throws Exception {
        var method = Arrays.stream(target.getClass().getMethods())
                .filter(m -> m.getName().equals(name) && m.getParameterCount() == arguments.length)
                .findFirst()
                .orElseThrow(() -> new NoSuchMethodException(target.getClass().getName() + "." + name));
        method.setAccessible(true);
        return method.invoke(target, arguments);
    }
}
