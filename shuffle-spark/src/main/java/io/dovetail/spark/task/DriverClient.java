package io.dovetail.spark.task;

import com.google.common.base.Suppliers;
import io.dovetail.api.Encoders;
import io.dovetail.spark.compat.ScalaTypes;
import io.dovetail.spark.rpc.DriverMessages;
import io.dovetail.spark.rpc.DriverMessages.Place;
import io.dovetail.spark.rpc.DriverMessages.Placement;
import io.dovetail.spark.rpc.DriverMessages.ReadFailed;
import io.dovetail.spark.rpc.DriverMessages.Request;
import io.dovetail.spark.rpc.DriverMessages.Verdict;
import io.dovetail.spark.rpc.MapAttempt;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.util.RpcUtils;
import scala.concurrent.ExecutionContext;
import scala.concurrent.ExecutionContext$;

/** Sends the tasks' requests to the driver. Spark's RPC timeout limits each. Thread-safe. */
final class DriverClient {
    private static final ExecutionContext SAME_THREAD = ExecutionContext$.MODULE$.fromExecutor(Runnable::run);

    private final Supplier<RpcEndpointRef> driver;

    DriverClient(SparkEnv env) {
        driver = Suppliers.memoize(() -> RpcUtils.makeDriverRef(DriverMessages.ENDPOINT, env.conf(), env.rpcEnv()));
    }

    /** The result is empty if the map is to use Spark's own shuffle. */
    CompletableFuture<Optional<Placement>> place(MapAttempt attempt) {
        return ask(new Place(attempt))
                .thenApply(reply -> reply.isReadable() ? Optional.of(Placement.read(reply)) : Optional.empty());
    }

    CompletableFuture<Verdict> report(ReadFailed failure) {
        return ask(failure).thenApply(reply -> Verdict.valueOf(Encoders.readString(reply)));
    }

    private CompletableFuture<ByteBuf> ask(Request request) {
        CompletableFuture<ByteBuf> reply = new CompletableFuture<>();
        driver.get()
                .ask(Encoders.toBytes(request::writeTo), ScalaTypes.ANY)
                .onComplete(
                        result -> result.isSuccess()
                                ? reply.complete(Unpooled.wrappedBuffer((byte[]) result.get()))
                                : reply.completeExceptionally(result.failed().get()),
                        SAME_THREAD);
        return reply;
    }
}
