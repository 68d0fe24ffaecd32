package io.dovetail.spark.compat;

import org.apache.spark.Partitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.shuffle.checksum.RowBasedChecksum;
import scala.Product2;

/** Computes the checksum of a map's rows, by which Spark 4.1 and later tell whether a rerun gave other rows. */
public class RowChecksums {
    private static final RowChecksums NONE = new RowChecksums();

    private RowChecksums() {}

    public static RowChecksums of(ShuffleDependency<?, ?, ?> shuffle) {
        return SparkAdapter.HAS_ROW_CHECKSUMS ? OfSpark.ifWanted(shuffle) : NONE;
    }

    /** Returns the same records. Each counts when it is taken, which like Spark's is before any map-side combine. */
    public <K, V> scala.collection.Iterator<Product2<K, V>> count(scala.collection.Iterator<Product2<K, V>> records) {
        return records;
    }

    public long value() {
        return 0;
    }

    /** Only a Spark that has the classes in it loads this one. */
    private static final class OfSpark extends RowChecksums {
        private final RowBasedChecksum[] byReducer;
        private final Partitioner partitioner;

        private OfSpark(ShuffleDependency<?, ?, ?> shuffle) {
            byReducer = shuffle.rowBasedChecksums();
            partitioner = shuffle.partitioner();
        }

        static RowChecksums ifWanted(ShuffleDependency<?, ?, ?> shuffle) {
            return shuffle.rowBasedChecksums().length == 0 ? NONE : new OfSpark(shuffle);
        }

        @Override
        public <K, V> scala.collection.Iterator<Product2<K, V>> count(
                scala.collection.Iterator<Product2<K, V>> records) {
            return records.map(record -> {
                byReducer[partitioner.getPartition(record._1())].update(record._1(), record._2());
                return record;
            });
        }

        @Override
        public long value() {
            return RowBasedChecksum.getAggregatedChecksumValue(byReducer);
        }
    }
}
