/** Internal: what is recorded of jobs and workers. Messages and the job store's files share these encodings. */
@NullMarked
package io.dovetail.api.history;

import org.jspecify.annotations.NullMarked;
