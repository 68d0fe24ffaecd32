package io.dovetail.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.dovetail.it.poll.Poll;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** A process that a test can kill, freeze and restart. It never outlives the JVM that started it. */
public sealed class ChildProcess permits WorkerProcess {
    static final Duration TIMEOUT = Duration.ofMinutes(2);

    private static final int TAIL_LINES = 40;

    /** Returns normally once a run of the process serves. */
    @FunctionalInterface
    interface Readiness {
        void check(int run) throws IOException;
    }

    private final Path logFile;
    private final IntFunction<ProcessBuilder> command;
    private final Readiness readiness;
    private volatile @Nullable Process process;
    private volatile int run;
    private boolean retired;

    /** Takes the command for each run, counted from 1. */
    ChildProcess(Path logFile, IntFunction<ProcessBuilder> command, Readiness readiness) {
        this.logFile = logFile;
        this.command = command;
        this.readiness = readiness;
    }

    public long pid() {
        return process().pid();
    }

    public boolean isAlive() {
        return process().isAlive();
    }

    /** Sends SIGKILL, and returns once the process is gone. */
    public void kill() {
        process().destroyForcibly().onExit().join();
    }

    /** Sends SIGTERM, and returns the exit status. */
    public int terminate() {
        process().destroy();
        return awaitExit();
    }

    /** Sends SIGSTOP: the process keeps its connections open and answers nothing. */
    public void freeze() {
        signal("STOP");
    }

    /** Lets a frozen process go on. */
    public void thaw() {
        signal("CONT");
    }

    /** Kills the process if it runs, starts it again on the same ports and directories, and waits until it serves. */
    public void restart() {
        kill();
        launch();
        awaitReady();
    }

    /** Waits up to two minutes for the process to end by itself, and returns its exit status. */
    public int awaitExit() {
        return awaitExit(TIMEOUT);
    }

    /** Returns what all runs of the process have printed. */
    public String log() {
        try {
            return new String(Files.readAllBytes(logFile), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public String toString() {
        return "the process that logs to " + logFile;
    }

    int awaitExit(Duration limit) {
        Poll.until(() -> !isAlive(), limit, () -> "the end of " + withLogTail());
        return process().exitValue();
    }

    synchronized void launch() {
        if (retired) {
            throw new IllegalStateException("The cluster is closed, and with it " + this);
        }
        try {
            process = OrphanGuard.start(
                    command.apply(++run).redirectErrorStream(true).redirectOutput(Redirect.appendTo(logFile.toFile())));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Kills the process for good. */
    synchronized void retire() {
        retired = true;
        kill();
    }

    void awaitReady() {
        Poll.until(this::isReady, TIMEOUT, () -> "the start of " + withLogTail());
    }

    String withLogTail() {
        List<String> lines =
                log().lines().filter(line -> !line.startsWith("\t")).toList();
        return this + ":\n" + String.join("\n", lines.subList(Math.max(0, lines.size() - TAIL_LINES), lines.size()));
    }

    private boolean isReady() {
        if (!isAlive()) {
            throw new AssertionError("Exit status " + process().exitValue() + " at the start of " + withLogTail());
        }
        try {
            readiness.check(run);
            return true;
        } catch (IOException notYet) {
            return false;
        }
    }

    private void signal(String name) {
        try {
            Process kill = new ProcessBuilder("/bin/sh", "-c", "kill -" + name + " " + pid()).start();
            if (kill.onExit().join().exitValue() != 0) {
                throw new AssertionError("Could not send SIG" + name + " to " + withLogTail());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Process process() {
        return Objects.requireNonNull(process, "not launched");
    }
}
