package io.dovetail.worker.store;

import com.google.common.base.Throwables;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.NonWritableChannelException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells whether reading part of a file would wait for the disk. Java can ask that ({@code mincore}) only of a mapping.
 * The mapping is never read, so a disk error cannot turn into a signal.
 */
final class PageCache {
    private static final Logger LOG = LoggerFactory.getLogger(PageCache.class);
    private static final @Nullable MethodHandle UNMAP = findUnmap();

    private PageCache() {}

    /** A mapping that is left to the garbage collector would keep a deleted file's space in use. */
    private static @Nullable MethodHandle findUnmap() {
        try {
            Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            MethodHandle unmap = MethodHandles.publicLookup()
                    .bind(instance.get(null), "invokeCleaner", MethodType.methodType(void.class, ByteBuffer.class));
            // Newer Javas have the method, but may be set to refuse every call.
            unmap.invokeExact(ByteBuffer.allocateDirect(1));
            return unmap;
        } catch (Throwable e) {
            LOG.warn(
                    "This Java cannot unmap files, so all reads are copied, which takes more CPU time: {}",
                    e.toString());
            return null;
        }
    }

    /** Returns false also if the range cannot be mapped, and leaves it to the read to report a damaged file. */
    static boolean holds(FileChannel file, long position, int length) {
        if (UNMAP == null) {
            return false;
        }
        try {
            MappedByteBuffer range = file.map(FileChannel.MapMode.READ_ONLY, position, length);
            try {
                return range.isLoaded();
            } finally {
                UNMAP.invokeExact((ByteBuffer) range);
            }
        } catch (IOException | NonWritableChannelException e) {
            return false;
        } catch (Throwable e) {
            Throwables.throwIfUnchecked(e);
            throw new IllegalStateException(e);
        }
    }
}
