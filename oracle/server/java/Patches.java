import com.datahub.util.RecordUtils;
import com.linkedin.data.DataMap;
import com.linkedin.data.template.RecordTemplate;
import com.linkedin.metadata.aspect.patch.GenericJsonPatch;
import com.linkedin.metadata.aspect.patch.template.AspectTemplateEngine;
import com.linkedin.metadata.aspect.patch.template.common.GenericPatchTemplate;
import com.linkedin.metadata.models.AspectSpec;
import datahub.shaded.jackson.databind.ObjectMapper;
import datahub.shaded.jackson.databind.node.ObjectNode;
import datahub.shaded.json.Json;
import datahub.shaded.json.JsonPatch;
import java.io.IOException;
import java.io.StringReader;

/** Hands a patch to DataHub's engine: an array to the aspect's template, else the generic one. */
final class Patches {
  private static final AspectTemplateEngine ENGINE = Validation.REGISTRY.getAspectTemplateEngine();
  private static final ObjectMapper MAPPER = new ObjectMapper();

  /** The patched aspect. {@code current} is null where the entity has none, and is not changed. */
  static DataMap apply(AspectSpec spec, DataMap current, String payload, boolean modelled)
      throws Refusal {
    return Refusal.onException(
        "patch",
        () -> {
          RecordTemplate base =
              current == null
                  ? ENGINE.getDefaultTemplate(spec.getName())
                  : RecordUtils.toRecordTemplate(spec.getDataTemplateClass(), current.copy());
          return payload.startsWith("[")
              ? plain(spec, base, payload)
              : generic(spec, base, payload, modelled);
        });
  }

  private static DataMap plain(AspectSpec spec, RecordTemplate base, String payload)
      throws IOException {
    JsonPatch patch = Json.createPatch(Json.createReader(new StringReader(payload)).readArray());
    return ENGINE.applyPatch(base, patch, spec).data();
  }

  private static DataMap generic(
      AspectSpec spec, RecordTemplate base, String payload, boolean modelled) throws IOException {
    ObjectNode fields = (ObjectNode) MAPPER.readTree(payload);
    // The flag asks for the engine that is called below. It is newer than this jar.
    fields.remove("forceGenericPatch");
    GenericJsonPatch patch = MAPPER.treeToValue(fields, GenericJsonPatch.class);
    if (modelled) {
      Modelled.fillMissingKeys(base.data(), patch.getArrayPrimaryKeys());
    }
    DataMap patched =
        GenericPatchTemplate.<RecordTemplate>builder()
            .genericJsonPatch(patch)
            .templateType(spec.getDataTemplateClass())
            .templateDefault(base)
            .build()
            .applyPatch(base)
            .data();
    if (modelled) {
      Modelled.dropFilledKeys(patched, patch.getArrayPrimaryKeys());
    }
    return patched;
  }
}
