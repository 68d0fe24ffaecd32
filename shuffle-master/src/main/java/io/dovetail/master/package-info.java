/** Internal, like every package below it: the JobManager's side of the plugin. */
package io.dovetail.master;
