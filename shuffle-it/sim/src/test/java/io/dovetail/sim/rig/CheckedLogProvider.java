package io.dovetail.sim.rig;

import org.slf4j.ILoggerFactory;
import org.slf4j.Logger;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.simple.SimpleLogger;
import org.slf4j.simple.SimpleServiceProvider;

/** Logs as slf4j-simple does, and also hands each line to the {@link LogOracle}. */
public final class CheckedLogProvider extends SimpleServiceProvider {
    @Override
    public void initialize() {
        super.initialize();
        // Creating a logger makes slf4j-simple read its settings.
        super.getLoggerFactory().getLogger(Logger.ROOT_LOGGER_NAME);
    }

    @Override
    public ILoggerFactory getLoggerFactory() {
        return CheckedLogger::new;
    }

    private static final class CheckedLogger extends SimpleLogger {
        private static final long serialVersionUID = 1L;

        CheckedLogger(String name) {
            super(name);
        }

        @Override
        protected void handleNormalizedLoggingCall(
                Level level, Marker marker, String pattern, Object[] arguments, Throwable cause) {
            super.handleNormalizedLoggingCall(level, marker, pattern, arguments, cause);
            LogOracle.onLog(level, pattern, arguments, cause);
        }
    }
}
