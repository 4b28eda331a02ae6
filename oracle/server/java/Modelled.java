import com.linkedin.data.DataMap;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** A model of two rules that were read in the source of a recent server, and that the jar lacks. */
final class Modelled {
  private static final int URN_LIMIT = 512;

  static int encodedLength(String urn) {
    return URLEncoder.encode(urn, StandardCharsets.UTF_8).length();
  }

  /** The first rule: an entity's URN has at most 512 characters once URL-encoded. */
  static void checkLength(String urn) throws Refusal {
    if (encodedLength(urn) > URN_LIMIT) {
      throw new Refusal("length", encodedLength(urn) + " characters once URL-encoded");
    }
  }

  /** The second rule: a primary key that an entry lacks counts as "". The jar's engine throws. */
  static void fillMissingKeys(DataMap aspect, Map<String, List<String>> primaryKeys) {
    forEachKey(aspect, primaryKeys, Modelled::fill);
  }

  static void dropFilledKeys(DataMap aspect, Map<String, List<String>> primaryKeys) {
    forEachKey(aspect, primaryKeys, Modelled::drop);
  }

  private static void fill(DataMap entry, List<String> path) {
    entry.putIfAbsent(path.get(0), path.size() == 1 ? "" : new DataMap());
    if (entry.get(path.get(0)) instanceof DataMap inner) {
      fill(inner, path.subList(1, path.size()));
    }
  }

  private static void drop(DataMap entry, List<String> path) {
    if (entry.get(path.get(0)) instanceof DataMap inner) {
      drop(inner, path.subList(1, path.size()));
    }
    entry.remove(path.get(0), path.size() == 1 ? "" : new DataMap());
  }

  private static void forEachKey(
      DataMap aspect, Map<String, List<String>> keys, BiConsumer<DataMap, List<String>> action) {
    for (var array : keys.entrySet()) {
      for (Object entry : aspect.getDataList(array.getKey())) {
        array.getValue().forEach(key -> action.accept((DataMap) entry, List.of(key.split("␟"))));
      }
    }
  }
}
