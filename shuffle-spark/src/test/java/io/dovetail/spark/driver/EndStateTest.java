package io.dovetail.spark.driver;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.history.JobState;
import org.junit.jupiter.api.Test;

class EndStateTest {
    private final EndState end = new EndState();

    @Test
    void aJobThatWasAlreadyRunningDoesNotMakeUpForAFailure() {
        end.onJobStart(0);
        end.onJobStart(1);
        end.onJobFailed("cause");
        end.onJobSucceeded(1);
        assertThat(end.state()).isEqualTo(JobState.FAILED);

        end.onJobStart(2);
        end.onJobSucceeded(2);
        assertThat(end.state()).isEqualTo(JobState.FINISHED);
    }

    /** Adaptive execution may leave behind a job whose result it no longer needs. */
    @Test
    void onlyTheLatestJobMustHaveEnded() {
        end.onJobStart(0);
        end.onJobStart(1);
        assertThat(end.state()).isEqualTo(JobState.CANCELED);

        end.onJobSucceeded(1);
        assertThat(end.state()).isEqualTo(JobState.FINISHED);
    }

    @Test
    void anExitStatusIsAFailure() {
        end.onExit(3);

        assertThat(end.state()).isEqualTo(JobState.FAILED);
        assertThat(end.failure()).contains("The driver exited with status 3");
    }
}
