/** The records of jobs and workers, whose encodings the messages and the job store's files share. */
@NullMarked
package io.dovetail.api.history;

import org.jspecify.annotations.NullMarked;
