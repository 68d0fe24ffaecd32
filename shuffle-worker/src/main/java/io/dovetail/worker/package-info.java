/** Internal, like every package below it: the worker daemon. Its public surface is its command line and its ports. */
package io.dovetail.worker;
