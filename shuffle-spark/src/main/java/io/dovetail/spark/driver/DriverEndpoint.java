package io.dovetail.spark.driver;

import io.dovetail.api.Encoders;
import io.dovetail.api.Failures;
import io.dovetail.spark.rpc.DriverMessages.Place;
import io.dovetail.spark.rpc.DriverMessages.ReadFailed;
import io.dovetail.spark.rpc.DriverMessages.Request;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEnv;
import scala.PartialFunction;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/** Answers the tasks' requests on Spark's RPC threads, and never blocks one. */
final class DriverEndpoint implements RpcEndpoint {
    private final RpcEnv rpcEnv;
    private final ShuffleRegistry shuffles;
    private final LossHandler losses;

    DriverEndpoint(RpcEnv rpcEnv, ShuffleRegistry shuffles, LossHandler losses) {
        this.rpcEnv = rpcEnv;
        this.shuffles = shuffles;
        this.losses = losses;
    }

    @Override
    public RpcEnv rpcEnv() {
        return rpcEnv;
    }

    @Override
    public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext call) {
        return new AbstractPartialFunction<>() {
            @Override
            public boolean isDefinedAt(Object message) {
                return message instanceof byte[];
            }

            @Override
            public BoxedUnit apply(Object message) {
                answer(Request.read(Unpooled.wrappedBuffer((byte[]) message))).whenComplete((reply, failure) -> {
                    if (failure == null) {
                        call.reply(reply);
                    } else {
                        call.sendFailure(new IOException(Failures.describe(failure)));
                    }
                });
                return BoxedUnit.UNIT;
            }
        };
    }

    private CompletableFuture<byte[]> answer(Request request) {
        if (request instanceof Place place) {
            return shuffles.place(place)
                    .thenApply(placed -> Encoders.toBytes(out -> placed.ifPresent(on -> on.writeTo(out))));
        }
        return losses.onReadFailed((ReadFailed) request)
                .thenApply(verdict -> Encoders.toBytes(out -> Encoders.writeString(out, verdict.name())));
    }
}
