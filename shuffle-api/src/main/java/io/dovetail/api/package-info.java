/** Internal, like every package below it: ids and addresses that the plugin and the worker share. */
package io.dovetail.api;
