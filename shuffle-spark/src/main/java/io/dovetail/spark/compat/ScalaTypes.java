package io.dovetail.spark.compat;

import com.google.common.collect.ImmutableList;
import java.util.Iterator;
import java.util.List;
import scala.collection.JavaConverters;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/** Converts between Java's and Scala's types, with calls that link on both Scala 2.12 and 2.13. */
@SuppressWarnings("deprecation") // What replaces JavaConverters is not in 2.12.
public final class ScalaTypes {
    public static final ClassTag<Object> ANY = ClassTag$.MODULE$.Any();

    private ScalaTypes() {}

    public static <T> scala.collection.Iterator<T> toScala(Iterator<T> items) {
        return JavaConverters.asScalaIterator(items);
    }

    public static <T> Iterator<T> toJava(scala.collection.Iterator<T> items) {
        return JavaConverters.asJavaIterator(items);
    }

    public static <T> List<T> toJava(scala.collection.Seq<T> items) {
        return ImmutableList.copyOf(toJava(items.iterator()));
    }

    /** Calls a getter whose result is Scala's default {@code Seq}, which is another class in each Scala version. */
    @SuppressWarnings("unchecked")
    public static <T> List<T> getSeq(Object owner, String getter) {
        try {
            return toJava(
                    (scala.collection.Seq<T>) owner.getClass().getMethod(getter).invoke(owner));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This Spark lacks " + owner.getClass().getName() + "." + getter, e);
        }
    }

    /** Throws a checked exception undeclared and unwrapped, as Scala does. Spark acts on the exception's class. */
    @SuppressWarnings("unchecked")
    public static <E extends Throwable> RuntimeException throwUnchecked(Throwable failure) throws E {
        throw (E) failure;
    }
}
