package io.dovetail.sim.rig;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.slf4j.LoggerFactory;

/** Fails a test in which the {@link LogOracle} finds something. */
public final class CleanLog implements BeforeEachCallback, AfterEachCallback {
    @Override
    public void beforeEach(ExtensionContext context) {
        assertThat(LoggerFactory.getLogger(CleanLog.class).getClass().getEnclosingClass())
                .as("the provider that -Dslf4j.provider names")
                .isEqualTo(CheckedLogProvider.class);
        LogOracle.reset();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        LogOracle.check();
    }
}
