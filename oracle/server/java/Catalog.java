import com.linkedin.data.DataList;
import com.linkedin.data.DataMap;
import com.linkedin.metadata.models.AspectSpec;
import com.linkedin.mxe.MetadataChangeProposal;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;

/** Aspects by URN and name. It stands in for the server's storage. */
final class Catalog {
  private final boolean modelled;
  private final DataMap aspects = new DataMap();
  private final DataList refused = new DataList();
  // The server trims a field that it does not know. This jar is older than the files that it
  // judges, so such a field is reported and kept.
  private final SortedSet<String> unknown = new TreeSet<>();

  Catalog(boolean modelled) {
    this.modelled = modelled;
  }

  void ingest(DataMap proposal) {
    String urn = proposal.getString("entityUrn");
    String name = proposal.getString("aspectName");
    DataMap entity = (DataMap) aspects.getOrDefault(urn, new DataMap());
    try {
      entity.put(name, nextValue(proposal, entity.getDataMap(name)));
      aspects.put(urn, entity);
    } catch (Refusal why) {
      refused.add(
          new DataMap(
              Map.of("urn", urn, "aspect", name, "check", why.check, "message", why.getMessage())));
    }
  }

  DataMap report() {
    DataList fields = new DataList(unknown.stream().toList());
    return new DataMap(Map.of("aspects", aspects, "refused", refused, "unknown", fields));
  }

  DataMap nextValue(DataMap proposal, DataMap current) throws Refusal {
    DataMap sent = (DataMap) proposal.remove("aspect");
    AspectSpec spec = Validation.aspectSpec(proposal);
    unknown.addAll(Validation.record("proposal", proposal, MetadataChangeProposal.dataSchema()));
    if (modelled) {
      Modelled.checkLength(proposal.getString("entityUrn"));
    }
    DataMap next =
        switch (proposal.getString("changeType")) {
          case "UPSERT" -> upserted(sent);
          case "PATCH" -> Patches.apply(spec, current, sent.getString("value"), modelled);
          default -> throw new Refusal("harness", "only UPSERT and PATCH are implemented");
        };
    unknown.addAll(Validation.aspect(spec, next));
    if (spec.getName().equals("schemaMetadata")) {
      new FieldPaths().check(proposal.getString("entityUrn"), next);
    }
    return next;
  }

  /** DataHub writes an upsert as an object, or in the form of a patch, as text. */
  private static DataMap upserted(DataMap sent) throws Refusal {
    return sent.containsKey("json")
        ? sent.getDataMap("json")
        : Refusal.onException("schema", () -> Main.JSON.stringToMap(sent.getString("value")));
  }
}
