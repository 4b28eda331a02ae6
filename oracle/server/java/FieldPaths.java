import com.datahub.util.RecordUtils;
import com.linkedin.data.DataMap;
import com.linkedin.events.metadata.ChangeType;
import com.linkedin.metadata.aspect.batch.BatchItem;
import com.linkedin.metadata.aspect.validation.FieldPathValidator;
import com.linkedin.schema.SchemaMetadata;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;

/** The server's validator of a schema's field paths, without the plugin machinery around it. */
final class FieldPaths extends FieldPathValidator {
  void check(String urn, DataMap schema) throws Refusal {
    InvocationHandler answers =
        (proxy, method, arguments) ->
            switch (method.getName()) {
              case "getAspect" -> RecordUtils.toRecordTemplate(SchemaMetadata.class, schema);
              case "getAspectName" -> "schemaMetadata";
              case "getChangeType" -> ChangeType.UPSERT;
              case "getUrn" -> Validation.urn(urn);
              case "hashCode" -> 0;
              case "equals" -> proxy == arguments[0];
              default -> throw new UnsupportedOperationException(method.getName());
            };
    Class<?>[] types = {BatchItem.class};
    var item = (BatchItem) Proxy.newProxyInstance(getClass().getClassLoader(), types, answers);
    var fault = validateProposedAspects(List.of(item), null).findFirst();
    if (fault.isPresent()) {
      throw new Refusal("field-path", fault.get().getMessage());
    }
  }
}
