package io.dovetail.api.block;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import org.jspecify.annotations.Nullable;

/**
 * Isolates Dovetail's JNI libraries from the engine's versions of them. JNI binds by class name, so they cannot be
 * relocated; the plugin jar carries them in a directory that only this loader reads.
 */
final class NativeLibraryLoader extends ClassLoader {
    private static final String DIRECTORY = "META-INF/dovetail/isolated/";
    private static final String ADAPTERS = NativeLibraryLoader.class.getPackageName() + ".natives.";
    private static final ClassLoader INSTANCE = choose(requireNonNull(NativeLibraryLoader.class.getClassLoader()));

    private final ClassLoader host;

    private NativeLibraryLoader(ClassLoader host) {
        super("dovetail-natives", host);
        this.host = host;
    }

    private static ClassLoader choose(ClassLoader host) {
        boolean isPluginJar = host.getResource(DIRECTORY + "net/jpountz/lz4/LZ4Factory.class") != null;
        return isPluginJar ? new NativeLibraryLoader(host) : host;
    }

    static Compressor load(String adapter) {
        try {
            Class<?> type = INSTANCE.loadClass(ADAPTERS + adapter);
            return type.asSubclass(Compressor.class).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Cannot load Dovetail's " + adapter, e);
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) {
                return loaded;
            }
            String file = name.replace('.', '/') + ".class";
            try (InputStream in = host.getResourceAsStream(name.startsWith(ADAPTERS) ? file : DIRECTORY + file)) {
                if (in == null) {
                    return super.loadClass(name, resolve);
                }
                byte[] code = in.readAllBytes();
                return defineClass(name, code, 0, code.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    @Override
    public @Nullable URL getResource(String name) {
        URL isolated = host.getResource(DIRECTORY + name);
        return isolated != null ? isolated : super.getResource(name);
    }
}
