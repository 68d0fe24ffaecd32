package io.dovetail.api.client;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MemoryBudgetTest {
    private static final long MB = 1 << 20;

    @Test
    void aStreamGetsMoreThanItsShareOnlyOnALongLink() {
        MemoryBudget budget = new MemoryBudget(24 * MB, 1);

        assertThat(budget.limitFor(0, 0)).isEqualTo(4 * MB);
        assertThat(budget.limitFor(0, 4)).isEqualTo(4 * MB + 10_000_000);
        assertThat(budget.limitFor(0, 100)).isEqualTo(24 * MB);
    }

    @Test
    void streamsOnALongLinkLeaveAQuarterForTheSharesOfOtherTasks() {
        MemoryBudget budget = new MemoryBudget(24 * MB, 8);

        assertThat(budget.limitFor(0, 100)).isEqualTo(18 * MB);
        assertThat(budget.tryBorrow(18 * MB)).isTrue();

        assertThat(budget.limitFor(18 * MB, 100)).isEqualTo(18 * MB);
        assertThat(budget.limitFor(0, 100)).isEqualTo(3 * MB);
    }

    @Test
    void aReaderOnALongLinkGivesBackItsExcessToTasksThatStartLater() {
        MemoryBudget budget = new MemoryBudget(24 * MB, 8);
        ReadWindow first = new ReadWindow(budget);
        first.onRoundTrip(100);
        consume(first);
        assertThat(budget.freeBytes()).isEqualTo(6 * MB);

        for (int task = 1; task < 8; task++) {
            assertThat(budget.tryBorrow(budget.share))
                    .as("the share of task %d", task)
                    .isTrue();
            consume(first);
        }

        assertThat(budget.freeBytes()).as("what is left beside eight shares").isZero();
        first.close();
        assertThat(budget.freeBytes()).isEqualTo(budget.share);
    }

    private static void consume(ReadWindow window) {
        for (int frame = 0; frame < 20; frame++) {
            window.onQueued((int) MB);
            window.onConsumed((int) MB);
        }
    }
}
