/** Internal: writes the record of each job, and has workers keep it. No job waits for any of this. */
@NullMarked
package io.dovetail.master.core.history;

import org.jspecify.annotations.NullMarked;
